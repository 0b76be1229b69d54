#[derive(netblob::Replicated)]
struct Player {
    #[net(skip)]
    flash: f32,
}

// It is never built, so no constant in it is evaluated, as under `cargo check`.
fn _flash<T>() -> netblob::Field<Player> {
    netblob::field!(Player, flash)
}

fn main() {}
