#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 0.5..=9.5)]
    health: u8,
}

fn main() {}
