#[derive(netblob::NetBlob)]
struct Player {
    #[net(max_len = -1)]
    name: String,
}

fn main() {}
