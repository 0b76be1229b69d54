#[derive(netblob::Replicated)]
struct Player {
    #[net(owner_only)]
    slot: std::num::NonZeroU8,
}

fn main() {}
