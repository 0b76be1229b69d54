#[derive(netblob::Replicated)]
enum Door {
    Shut,
    Moving {
        #[net(rate = speed)]
        opening: f32,
        speed: f32,
    },
}

fn main() {}
