#[derive(netblob::NetBlob)]
struct Player {
    #[net(varint = true)]
    gold: u32,
}

fn main() {}
