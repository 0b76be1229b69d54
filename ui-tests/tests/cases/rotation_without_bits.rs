#[derive(netblob::NetBlob)]
struct Player {
    #[net(rotation)]
    facing: [f32; 4],
}

fn main() {}
