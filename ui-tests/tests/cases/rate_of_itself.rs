#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = height)]
    height: f32,
}

fn main() {}
