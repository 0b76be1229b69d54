#[derive(netblob::Replicated)]
#[net(notify)]
struct Player {
    health: u8,
}

fn main() {}
