#[derive(netblob::NetBlob, netblob::Replicated)]
struct Player {
    #[net(owner_only)]
    ammo: u8,
}

fn main() {}
