#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = -1.0..=1.0, bits = 1)]
    lean: f32,
}

fn main() {}
