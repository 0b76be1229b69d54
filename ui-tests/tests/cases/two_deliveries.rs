#[derive(netblob::NetBlob)]
#[net(reliable, unreliable)]
struct Player {
    name: String,
}

fn main() {}
