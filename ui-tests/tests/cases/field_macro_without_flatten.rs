#[derive(netblob::NetBlob)]
struct Stats {
    armor: u8,
}

#[derive(netblob::Replicated)]
struct Player {
    stats: Stats,
}

fn _armor<T>() -> netblob::Field<Player> {
    netblob::field!(Player, stats.armor)
}

fn main() {}
