#![doc = include_str!("../../../docs/quic.md")]
#![forbid(unsafe_code)]

mod client;
mod endpoint;
mod error;
mod fingerprint;
mod identity;
mod options;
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
