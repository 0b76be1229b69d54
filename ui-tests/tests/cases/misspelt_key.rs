#[derive(netblob::NetBlob)]
struct Player {
    #[net(rnage = 0..=100)]
    health: u8,
}

fn main() {}
