//! What the server and the page share.

use netblob::{Protocol, Replicated};

#[derive(Replicated)]
pub(crate) struct Countdown {
    #[net(range = 0..=100)]
    pub(crate) left: u8,
}

pub(crate) const GAME: Protocol = netblob::protocol! { blobs: [], objects: [Countdown] };
