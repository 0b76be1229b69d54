#[derive(netblob::Replicated)]
struct Player {
    #[net(skip)]
    flash: f32,
}

const FLASH: netblob::Field<Player> = netblob::field!(Player, flash);

fn main() {}
