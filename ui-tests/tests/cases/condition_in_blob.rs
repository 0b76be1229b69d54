#[derive(netblob::NetBlob)]
struct Player {
    #[net(owner_only)]
    ammo: u8,
}

fn main() {}
