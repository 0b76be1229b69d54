struct Item;

#[derive(netblob::NetBlob)]
struct Player {
    inventory: Vec<Item>,
}

fn main() {}
