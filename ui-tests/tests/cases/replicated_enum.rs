#[derive(netblob::Replicated)]
enum Door {
    Open,
    Shut,
}

fn main() {}
