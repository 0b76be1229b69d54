struct Address;

#[derive(netblob::NetBlob)]
struct Player {
    #[net(with = Address)]
    host: std::process::ExitCode,
}

fn main() {}
