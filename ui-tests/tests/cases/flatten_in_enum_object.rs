#[derive(netblob::Replicated)]
enum Door {
    Shut,
    Moving {
        #[net(flatten)]
        opening: f32,
        speed: f32,
    },
}

fn main() {}
