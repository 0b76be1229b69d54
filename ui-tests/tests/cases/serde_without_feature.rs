#[derive(netblob::NetBlob)]
struct Player {
    #[net(serde)]
    health: u8,
}

fn main() {}
