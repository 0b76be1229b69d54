//! Connects a [`netblob`] client in a browser to a netblob-quic server, over WebTransport.
//!
//! A [`WebClient`] has the verbs of the native client: `connect`, `receive`, `send` and `shutdown`. [`every_frame`]
//! runs the game's loop, and keeps it going while the tab is hidden. The [`guide`] has a whole program.
//!
//! The crate builds on any target, so that one workspace can hold a whole game. It runs only on
//! `wasm32-unknown-unknown`, through wasm-bindgen, and panics elsewhere.
#![forbid(unsafe_code)]

mod client;
mod error;
mod frames;
mod session;
mod trust;

pub use client::WebClient;
pub use error::{ConnectionError, SetupError};
pub use frames::{Frame, every_frame, now};
pub use trust::Trust;

/// The most bytes that a client's token may have.
pub const MAX_TOKEN: usize = 4096;

#[cfg(doc)]
#[doc = include_str!("../guide.md")]
pub mod guide {}
