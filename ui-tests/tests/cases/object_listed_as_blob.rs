#[derive(netblob::Replicated)]
struct Player;

const GAME: netblob::Protocol = netblob::protocol! { blobs: [Player] };

fn main() {}
