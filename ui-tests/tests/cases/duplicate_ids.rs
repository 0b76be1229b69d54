#[derive(netblob::NetBlob)]
struct Chat;

mod lobby {
    #[derive(netblob::NetBlob)]
    pub struct Chat;
}

const GAME: netblob::Protocol = netblob::protocol! { blobs: [Chat, lobby::Chat] };

fn main() {}
