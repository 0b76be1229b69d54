#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = speed)]
    position: [f32; 3],
    speed: f32,
}

fn main() {}
