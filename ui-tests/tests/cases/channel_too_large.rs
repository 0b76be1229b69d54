#[derive(netblob::NetBlob)]
#[net(channel = 300)]
struct Player {
    name: String,
}

fn main() {}
