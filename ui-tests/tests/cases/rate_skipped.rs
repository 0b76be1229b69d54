#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = velocity)]
    position: [f32; 3],
    #[net(skip)]
    velocity: [f32; 3],
}

fn main() {}
