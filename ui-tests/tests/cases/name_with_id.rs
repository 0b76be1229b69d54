#[derive(netblob::NetBlob)]
#[net(name = "Hero", id = 7)]
struct Player {
    name: String,
}

fn main() {}
