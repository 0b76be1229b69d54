//! How packets, the token and the goodbye are laid out on a QUIC connection.
//!
//! A native client and a browser differ only in this. The handshake's ALPN says which one a connection has.

mod native;
#[cfg(feature = "webtransport")]
mod webtransport;

use std::time::Duration;

use bytes::Bytes;
use quinn_proto::{Connection, ReadError, StreamId, VarInt};

pub(crate) use native::Native;
#[cfg(feature = "webtransport")]
pub(crate) use webtransport::WebTransport;

/// Why one end closed the connection. The numbers go on the wire, and netblob-web knows them too.
#[derive(Clone, Copy)]
pub(crate) enum Goodbye {
    Closed = 0,
    Refused = 1,
    Full = 2,
    Unanswered = 3,
    Misbehaved = 4,
    #[cfg(feature = "webtransport")]
    ForeignOrigin = 5,
}

impl Goodbye {
    pub(crate) fn code(self) -> VarInt {
        VarInt::from_u32(self as u32)
    }
}

/// What a client has said on its streams.
pub(crate) enum StreamEvent {
    Token(Vec<u8>),
    /// The server has to close the connection, with these words.
    Dismiss(Goodbye, &'static str),
}

impl StreamEvent {
    fn misbehaved(fault: &'static str) -> Self {
        Self::Dismiss(Goodbye::Misbehaved, fault)
    }
}

pub(crate) trait Framing: Send + Sync {
    /// What each datagram has before its packet.
    fn datagram_header(&self) -> &[u8];

    /// The packet in a datagram, unless that is not for this session.
    fn packet(&self, datagram: Bytes) -> Option<Bytes>;

    /// For a server: reads what has come on the client's streams.
    fn read_streams(&mut self, connection: &mut Connection) -> Option<StreamEvent>;

    /// Queues whatever must reach the peer before QUIC's close, and returns how long to wait for that.
    fn announce_close(&mut self, connection: &mut Connection, goodbye: Goodbye, words: &str) -> Duration;

    /// The code of QUIC's close.
    fn close_code(&self, goodbye: Goodbye) -> VarInt;
}

#[derive(Clone, Copy, PartialEq)]
enum StreamState {
    Open,
    Finished,
    Reset,
}

/// Appends what has arrived on a stream. Flow control keeps that to one window.
fn read_stream(connection: &mut Connection, stream: StreamId, bytes: &mut Vec<u8>) -> StreamState {
    let mut stream = connection.recv_stream(stream);
    let Ok(mut chunks) = stream.read(true) else { return StreamState::Reset };
    loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk.bytes),
            Ok(None) => return StreamState::Finished,
            Err(ReadError::Blocked) => return StreamState::Open,
            Err(ReadError::Reset(_)) => return StreamState::Reset,
        }
    }
}
