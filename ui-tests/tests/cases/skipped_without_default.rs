#[derive(netblob::NetBlob)]
struct Player {
    #[net(skip)]
    joined: std::time::Instant,
}

fn main() {}
