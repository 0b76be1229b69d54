#[derive(netblob::Replicated)]
struct Player {
    #[net(owner_only, skip_owner)]
    ammo: u8,
}

fn main() {}
