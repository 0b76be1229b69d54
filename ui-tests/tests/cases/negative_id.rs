#[derive(netblob::NetBlob)]
#[net(id = -1)]
struct Player {
    name: String,
}

fn main() {}
