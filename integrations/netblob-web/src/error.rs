//! What can go wrong while setting up and connecting. Each text says what to check, so it can be shown as it is.

use crate::MAX_TOKEN;

/// A client could not be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The browser has no WebTransport.
    #[error("this browser has no WebTransport: update it, or try another")]
    Unsupported,
    /// Browsers hide WebTransport from a page that is not a secure context.
    #[error("WebTransport needs a secure page: open this one over https, or from localhost")]
    InsecurePage,
    /// The browser would not take the address, in these words.
    #[error("cannot connect: {0} (an address is a host, a colon and a port)")]
    Address(String),
    /// The text is not a fingerprint.
    #[error("a fingerprint is 64 hexadecimal digits")]
    Fingerprint,
    /// The token has this many bytes, which is more than [`MAX_TOKEN`].
    #[error("a token of {0} bytes is over the limit of {MAX_TOKEN}")]
    TokenTooLong(usize),
}

/// Why the transport ended a client's connection.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectionError {
    /// No session was opened, and the token was not sent. The text is the browser's, which does not tell a page whether
    /// the server was out of reach or not trusted. Its console may.
    #[error(
        "the handshake failed ({0}): check that the server runs and has `allow_origins`, that its UDP port is open, \
         and that its certificate is valid. A pinned one must match, use ECDSA and last at most 14 days"
    )]
    Handshake(String),
    /// The server does not list this page's origin.
    #[error("the server takes no pages from {0}: add that to its `allow_origins`")]
    ForeignOrigin(String),
    /// The server's game refused the token, in these words.
    #[error("the server refused this client: {0:?}")]
    Refused(String),
    /// The server has as many clients as it takes.
    #[error("the server is full")]
    ServerFull,
    /// The server's game neither accepted nor refused the token in time.
    #[error("the server did not answer the token in time")]
    Unanswered,
    /// An open session failed in the way that the text says.
    #[error("the connection failed: {0}")]
    Lost(String),
}
