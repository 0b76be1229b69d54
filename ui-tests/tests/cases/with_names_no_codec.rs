struct Address;

#[derive(netblob::NetBlob)]
struct Player {
    #[net(with = Address)]
    host: std::net::Ipv4Addr,
}

fn main() {}
