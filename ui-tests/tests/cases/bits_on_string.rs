#[derive(netblob::Replicated)]
struct Player {
    #[net(bits = 8)]
    name: String,
}

fn main() {}
