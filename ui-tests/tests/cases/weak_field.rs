#[derive(netblob::NetBlob)]
struct Player {
    parent: std::rc::Weak<u8>,
}

fn main() {}
