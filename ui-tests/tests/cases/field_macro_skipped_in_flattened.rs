#[derive(netblob::Replicated)]
struct Stats(u8, #[net(skip)] f32);

#[derive(netblob::Replicated)]
struct Player {
    #[net(flatten)]
    r#type: Stats,
}

fn _fields<T>() -> [netblob::Field<Player>; 2] {
    [netblob::field!(Player, r#type.0), netblob::field!(Player, r#type.1)]
}

fn main() {}
