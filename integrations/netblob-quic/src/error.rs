//! What can go wrong while setting up, connecting and accepting.

use std::io;

use crate::MAX_TOKEN;

/// A server, a client or their certificates could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The address did not resolve, or the socket could not be opened.
    #[error("cannot open the socket: {0}")]
    Socket(#[from] io::Error),
    /// The address cannot be connected to.
    #[error("cannot connect: {0}")]
    Address(String),
    /// The certificates are missing or unreadable.
    #[error("bad certificate: {0}")]
    Certificate(String),
    /// The private key is missing, unreadable, or not the certificate's.
    #[error("bad private key: {0}")]
    Key(String),
    /// The name is neither a host name nor an IP address.
    #[error("{0:?} is not a server name: give a host name or an IP address, without a port")]
    ServerName(String),
    /// The token has this many bytes, which is more than [`MAX_TOKEN`].
    #[error("a token of {0} bytes is over the limit of {MAX_TOKEN}")]
    TokenTooLong(usize),
    /// An entry of [`ServerOptions::allow_origins`](crate::ServerOptions::allow_origins) is not an origin.
    #[cfg(feature = "webtransport")]
    #[error("{0:?} is not an origin: give a scheme, a host and perhaps a port, such as https://game.example.com")]
    Origin(String),
}

/// Why the transport ended a client's connection.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectionError {
    /// The server's certificate failed the check of the [`Trust`](crate::Trust). The token was not sent.
    #[error("the server is not trusted: {0}")]
    Untrusted(String),
    /// The server's game refused the token, in these words.
    #[error("the server refused this client: {0:?}")]
    Refused(String),
    /// The server has [as many clients as it takes](crate::ServerOptions::max_clients).
    #[error("the server is full")]
    ServerFull,
    /// The server's game neither accepted nor refused the token [in time](crate::ServerOptions::admission_timeout).
    #[error("the server did not answer the token in time")]
    Unanswered,
    /// QUIC failed in the way that the text says: the server has forgotten the connection, or speaks another protocol.
    #[error("the connection failed: {0}")]
    Quic(String),
    /// The socket could not be read.
    #[error("cannot read the socket: {0}")]
    Socket(#[from] io::Error),
}

/// A [`Request`](crate::Request) could not be accepted. Other clients are not affected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AcceptError {
    /// The client left, or its time ran out.
    #[error("the client is no longer waiting")]
    Gone,
    /// The last place was taken while the request waited. The client has been told.
    #[error("the server is full")]
    ServerFull,
}
