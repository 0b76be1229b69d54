#[derive(netblob::NetBlob)]
struct Player {
    #[net(bits = 4, bits = 5)]
    level: u8,
}

fn main() {}
