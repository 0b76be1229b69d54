#[derive(netblob::NetBlob)]
struct Player {
    #[net(step = 5)]
    health: u8,
}

fn main() {}
