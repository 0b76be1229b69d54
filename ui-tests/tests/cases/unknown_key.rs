#[derive(netblob::NetBlob)]
struct Player {
    #[net(compress)]
    health: u8,
}

fn main() {}
