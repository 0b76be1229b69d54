#[derive(netblob::NetBlob)]
#[net(max_len = 8)]
struct Player {
    name: String,
}

fn main() {}
