#[derive(netblob::NetBlob)]
struct Player {
    #[net(skip, range = 0..=100, notify)]
    health: u8,
}

fn main() {}
