#[derive(netblob::Replicated)]
struct Player {
    #[net(flatten)]
    health: u8,
}

fn main() {}
