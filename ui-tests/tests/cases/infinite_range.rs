#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 0.0..=f32::INFINITY, step = 1.0)]
    distance: f32,
}

fn main() {}
