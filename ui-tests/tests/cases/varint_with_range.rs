#[derive(netblob::NetBlob)]
struct Player {
    #[net(varint, range = 0..=100)]
    gold: u32,
}

fn main() {}
