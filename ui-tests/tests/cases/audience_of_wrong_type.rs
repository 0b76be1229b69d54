const TEAM: u8 = 1;

#[derive(netblob::Replicated)]
struct Player {
    #[net(audience = TEAM)]
    plan: u8,
}

fn main() {}
