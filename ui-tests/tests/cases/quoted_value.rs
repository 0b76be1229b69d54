#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = "0..=100")]
    health: u8,
}

fn main() {}
