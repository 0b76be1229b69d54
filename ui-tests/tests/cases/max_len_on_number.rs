#[derive(netblob::NetBlob)]
struct Player {
    #[net(max_len = 8)]
    health: u8,
}

fn main() {}
