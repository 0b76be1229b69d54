#[derive(netblob::NetBlob, netblob::Replicated)]
struct Player {
    #[net(range = 1.0..=-1.0, bits = 8)]
    lean: f32,
}

fn main() {}
