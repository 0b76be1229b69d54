#[derive(netblob::NetBlob)]
struct Player {
    #[net(reliable)]
    health: u8,
}

fn main() {}
