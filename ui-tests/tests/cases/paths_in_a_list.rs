#[derive(netblob::NetBlob)]
struct Player {
    skins: Vec<std::path::PathBuf>,
}

fn main() {}
