#[derive(netblob::NetBlob)]
struct Player {
    #[net(step = 0.0)]
    position: [f32; 3],
}

fn main() {}
