#[derive(netblob::Replicated)]
struct Player {
    #[net(step = 0.01, skip_owner, predict)]
    position: [f32; 2],
}

fn main() {}
