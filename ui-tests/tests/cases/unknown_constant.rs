#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 0..=MAX_HEALTH)]
    health: u8,
}

fn main() {}
