//! The playable arena without its window: the protocol, the rules, the host and a player's connection.
#![forbid(unsafe_code)]

mod bot;
pub mod field;
mod guest;
mod host;
mod meter;
pub mod protocol;
mod ship;
mod world;

pub use guest::{Guest, Scene, Seen, Weather};
pub use host::Host;
pub use meter::{Meter, Rates};

/// Whatever stops the game is shown to the player, so its text is all that matters.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/arena.md")]
struct Guide;
