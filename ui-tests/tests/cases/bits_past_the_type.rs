#[derive(netblob::NetBlob)]
struct Player {
    #[net(bits = 9)]
    level: u8,
}

fn main() {}
