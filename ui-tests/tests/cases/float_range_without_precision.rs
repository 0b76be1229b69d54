#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 0.0..=10.0)]
    speed: f32,
}

fn main() {}
