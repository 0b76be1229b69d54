#[derive(netblob::Replicated)]
enum Door {
    Shut,
    Moving {
        #[net(owner_only)]
        opening: f32,
        speed: f32,
    },
}

fn main() {}
