#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = velocty)]
    position: [f32; 3],
    velocity: [f32; 3],
}

fn main() {}
