#[derive(netblob::Replicated)]
struct Stats(u8);

#[derive(netblob::Replicated)]
struct Player {
    #[net(flatten, owner_only)]
    stats: Stats,
}

fn main() {}
