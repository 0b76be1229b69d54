#[derive(netblob::NetBlob)]
struct Player {
    skin: std::path::PathBuf,
}

fn main() {}
