#[derive(netblob::NetBlob)]
struct Player {
    #[net(varint)]
    speed: f32,
}

fn main() {}
