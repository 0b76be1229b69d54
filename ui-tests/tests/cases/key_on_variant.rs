#[derive(netblob::NetBlob)]
enum Order {
    #[net(bits = 4)]
    Move(u8),
}

fn main() {}
