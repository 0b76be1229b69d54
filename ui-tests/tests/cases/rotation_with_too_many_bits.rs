#[derive(netblob::NetBlob)]
struct Player {
    #[net(rotation(bits = 32))]
    facing: [f32; 4],
}

fn main() {}
