#[derive(netblob::Replicated)]
struct Player {
    #[net(interpolate)]
    name: String,
}

fn main() {}
