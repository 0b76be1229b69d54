#[derive(netblob::Replicated)]
enum Door {
    Shut,
    Moving {
        #[net(notify)]
        opening: f32,
        speed: f32,
    },
}

fn main() {}
