#[derive(netblob::NetBlob)]
struct Player {
    #[net(bitz = 4)]
    level: u8,
    #[net(owner_only)]
    ammo: u8,
    #[net(bits = 9)]
    health: u8,
    joined: std::time::Instant,
}

fn main() {}
