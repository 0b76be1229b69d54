//! An encrypted transport for [`netblob`] over QUIC datagrams, with no thread and no async.
//!
//! A [`QuicServer`] proves its [`Identity`], and a [`QuicClient`] checks it by a [`Trust`] and presents a token, which
//! the server's game accepts or refuses as a [`Request`]. Each end calls `receive` before it polls netblob's events,
//! and `send` after its tick. The [`guide`] has a whole program. With the feature `webtransport`, browsers connect to
//! the same port.
#![forbid(unsafe_code)]

mod client;
mod clock;
mod congestion;
mod endpoint;
mod error;
mod fingerprint;
mod framing;
mod identity;
mod options;
#[cfg(feature = "webtransport")]
mod origins;
mod server;
mod session;
mod socket;
mod tls;
mod trust;

pub use client::QuicClient;
pub use error::{AcceptError, ConnectionError, SetupError};
pub use fingerprint::{Fingerprint, ParseFingerprintError};
pub use identity::Identity;
pub use options::ServerOptions;
pub use server::{QuicServer, Request};
pub use session::WireStats;
pub use trust::Trust;

/// The most bytes that a client's token may have.
pub const MAX_TOKEN: usize = 4096;

#[cfg(doc)]
#[doc = include_str!("../guide.md")]
pub mod guide {}
