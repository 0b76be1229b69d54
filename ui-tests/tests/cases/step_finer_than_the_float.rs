#[derive(netblob::NetBlob)]
struct Player {
    #[net(range = 1000.0..=1001.0, bits = 16)]
    depth: f32,
}

fn main() {}
