#[derive(netblob::NetBlob)]
struct Player {
    #[net(default = 100)]
    health: u8,
}

fn main() {}
