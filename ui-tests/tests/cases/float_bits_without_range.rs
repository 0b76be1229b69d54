#[derive(netblob::NetBlob)]
struct Player {
    #[net(bits = 10)]
    speed: Option<f32>,
}

fn main() {}
