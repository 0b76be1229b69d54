#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = velocity)]
    position: [f32; 3],
    #[net(owner_only)]
    velocity: [f32; 3],
}

fn main() {}
