#[derive(netblob::Replicated)]
struct Player {
    health: u8,
}

const HEALTH: netblob::Field<Player> = netblob::field!(Player, helth);

fn main() {}
