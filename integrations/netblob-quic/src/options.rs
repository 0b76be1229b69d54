//! A server's limits.

use std::time::Duration;

/// The limits of a [`QuicServer`](crate::QuicServer). Those of an accepted client are in [`netblob::Config`].
#[derive(Clone, Debug)]
pub struct ServerOptions {
    pub(crate) max_clients: usize,
    pub(crate) max_pending: usize,
    pub(crate) admission_timeout: Duration,
    #[cfg(feature = "webtransport")]
    pub(crate) origins: Vec<String>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            max_clients: 1024,
            max_pending: 256,
            admission_timeout: Duration::from_secs(8),
            #[cfg(feature = "webtransport")]
            origins: Vec::new(),
        }
    }
}

impl ServerOptions {
    /// How many accepted clients there may be. Others are told that the server is full. Default: 1,024.
    #[must_use]
    pub fn max_clients(self, clients: usize) -> Self {
        Self { max_clients: clients, ..self }
    }

    /// How many connections may be on their way in or out. Further clients keep trying until there is room.
    /// Default: 256.
    #[must_use]
    pub fn max_pending(self, connections: usize) -> Self {
        Self { max_pending: connections.max(1), ..self }
    }

    /// How long a client has to finish the handshake, present its token and be accepted. Default: 8 s.
    ///
    /// The client's own [`netblob::Config::timeout`] runs meanwhile, so keep this the shorter of the two.
    #[must_use]
    pub fn admission_timeout(self, timeout: Duration) -> Self {
        Self { admission_timeout: timeout, ..self }
    }

    /// Lets pages from these origins connect over WebTransport, such as `https://game.example.com` or
    /// `http://localhost:8080`. They reach the game as any other client does. Default: none, and no HTTP/3 is offered.
    ///
    /// The list keeps other sites from using their visitors' browsers. It is no login: a program can claim any origin.
    #[cfg(feature = "webtransport")]
    #[must_use]
    pub fn allow_origins(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { origins: origins.into_iter().map(Into::into).collect(), ..self }
    }
}
