#[derive(netblob::Replicated)]
struct Player {
    #[net(notify, rnage = 0..=100)]
    health: u8,
}

const GAME: netblob::Protocol = netblob::protocol! { objects: [Player] };

fn hurt(player: &mut netblob::Tracked<Player>, PlayerChange::Health { old }: PlayerChange) {
    player.set_health(old);
}

fn main() {}
