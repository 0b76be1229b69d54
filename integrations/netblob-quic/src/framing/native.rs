//! The framing of a native client.
//!
//! ```text
//! client to server, one stream:  the token
//! both ways, datagrams:          one netblob packet each
//! either way, QUIC's close:      a code of `Goodbye`, and the words of a refusal
//! ```

use std::time::Duration;

use bytes::Bytes;
use quinn_proto::{Connection, Dir, StreamId, VarInt};

use super::{Framing, Goodbye, StreamEvent, StreamState, read_stream};
use crate::MAX_TOKEN;

#[derive(Default)]
pub(crate) struct Native {
    stream: Option<StreamId>,
    token: Vec<u8>,
    has_given_token: bool,
}

impl Framing for Native {
    fn datagram_header(&self) -> &[u8] {
        &[]
    }

    fn packet(&self, datagram: Bytes) -> Option<Bytes> {
        Some(datagram)
    }

    fn read_streams(&mut self, connection: &mut Connection) -> Option<StreamEvent> {
        if self.has_given_token {
            return None;
        }
        self.stream = self.stream.or_else(|| connection.streams().accept(Dir::Uni));
        match read_stream(connection, self.stream?, &mut self.token) {
            _ if self.token.len() > MAX_TOKEN => Some(StreamEvent::misbehaved("the token is too long")),
            StreamState::Reset => Some(StreamEvent::misbehaved("the token was cut short")),
            StreamState::Open => None,
            StreamState::Finished => {
                self.has_given_token = true;
                Some(StreamEvent::Token(std::mem::take(&mut self.token)))
            }
        }
    }

    fn announce_close(&mut self, _: &mut Connection, _: Goodbye, _: &str) -> Duration {
        Duration::ZERO
    }

    fn close_code(&self, goodbye: Goodbye) -> VarInt {
        goodbye.code()
    }
}
