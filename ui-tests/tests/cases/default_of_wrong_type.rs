#[derive(netblob::NetBlob)]
struct Player {
    #[net(skip, default = "full")]
    health: u8,
}

fn main() {}
