#[derive(netblob::NetBlob)]
struct Level(#[net = "bits"] u8);

fn main() {}
