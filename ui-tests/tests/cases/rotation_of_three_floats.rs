#[derive(netblob::NetBlob)]
struct Player {
    #[net(rotation(bits = 10))]
    facing: [f32; 3],
}

fn main() {}
