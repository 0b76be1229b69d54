#[derive(netblob::Replicated)]
struct Player {
    #[net(rate = income)]
    gold: u32,
    income: f32,
}

fn main() {}
