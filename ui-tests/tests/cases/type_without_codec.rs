#[derive(netblob::NetBlob, netblob::Replicated)]
struct Player {
    joined: std::time::Instant,
}

fn main() {}
