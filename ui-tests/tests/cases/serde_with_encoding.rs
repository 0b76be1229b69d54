#[derive(netblob::NetBlob)]
struct Player {
    #[net(serde, bits = 4)]
    health: u8,
}

fn main() {}
