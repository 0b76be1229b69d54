//! The types that both ends share.

use netblob::{NetBlob, Protocol, Replicated};

#[derive(Replicated, Default)]
pub struct Player {
    #[net(max_len = 200)]
    pub greeting: String,
}

#[derive(NetBlob)]
#[net(from = client)]
pub enum Command {
    Greet(#[net(max_len = 200)] String),
    Ready,
}

pub const GAME: Protocol = netblob::protocol! { blobs: [Command], objects: [Player] };
