#[derive(netblob::NetBlob)]
#[net(from = host)]
struct Player {
    name: String,
}

fn main() {}
