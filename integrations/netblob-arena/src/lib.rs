//! The playable arena without its window or page: the protocol, the rules, the host, a player and the picture.
#![forbid(unsafe_code)]

pub mod field;
mod flight;
mod guest;
#[cfg(feature = "native")]
mod host;
mod keyboard;
mod meter;
mod prediction;
pub mod protocol;
mod scene;
mod transport;
pub mod view;

pub use guest::Guest;
#[cfg(feature = "native")]
pub use host::{Bot, Door, Host, Local, Standing};
pub use keyboard::{Key, Keyboard};
pub use meter::{Meter, Rates};
pub use scene::{Flying, Scene, Seen};
pub use transport::{Transport, Weather};

/// Whatever stops the game is shown to the player, so its text is all that matters.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/arena.md")]
struct Guide;
