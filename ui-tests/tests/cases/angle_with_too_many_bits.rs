#[derive(netblob::NetBlob)]
struct Player {
    #[net(angle(bits = 32))]
    yaw: f32,
}

fn main() {}
