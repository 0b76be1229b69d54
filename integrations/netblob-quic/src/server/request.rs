//! A client that asks to be let in.

use std::fmt;
use std::net::SocketAddr;

use quinn_proto::ConnectionHandle;

/// A client that has presented its token, and has been sent nothing of the game.
///
/// Pass it to [`accept`](crate::QuicServer::accept) or [`refuse`](crate::QuicServer::refuse), now or in a later frame,
/// such as when a login service has answered.
#[must_use = "the client waits until it is accepted or refused, or its time runs out"]
pub struct Request {
    pub(super) handle: ConnectionHandle,
    pub(super) serial: u64,
    pub(super) address: SocketAddr,
    pub(super) token: Vec<u8>,
}

impl Request {
    /// What the client gave to [`QuicClient::connect`](crate::QuicClient::connect).
    pub fn token(&self) -> &[u8] {
        &self.token
    }

    /// Where the client is. It has shown that it receives at this address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

/// The token is a secret, so it stays out of logs.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("address", &self.address).finish_non_exhaustive()
    }
}
