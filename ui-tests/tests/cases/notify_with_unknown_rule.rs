#[derive(netblob::Replicated)]
struct Player {
    #[net(notify = often)]
    health: u8,
}

fn main() {}
