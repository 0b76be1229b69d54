#[derive(netblob::NetBlob)]
struct Player {
    name: &'static str,
}

fn main() {}
