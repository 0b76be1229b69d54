#[derive(netblob::Replicated)]
struct Player {
    #[net(notify)]
    health: u8,
    #[net(flatten)]
    items: Vec<u8>,
}

fn main() {}
