#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 0.0..=1.0, bits = 8, step = 0.01)]
    charge: f32,
}

fn main() {}
