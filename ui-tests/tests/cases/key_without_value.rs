#[derive(netblob::NetBlob)]
struct Player {
    #[net(bits)]
    level: u8,
}

fn main() {}
