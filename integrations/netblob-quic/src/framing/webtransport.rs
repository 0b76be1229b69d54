//! The framing of a browser: one WebTransport session over HTTP/3, as `web-transport-proto` spells it.
//!
//! ```text
//! server to browser, control stream:  HTTP/3's settings
//! browser to server, request stream:  CONNECT, with the page's origin. The session lasts as long as this stream.
//! browser to server, one stream:      the token
//! both ways, datagrams:               the session's ID, and one netblob packet
//! server to browser, request stream:  a capsule with a code of `Goodbye`, and the words of a refusal
//! ```

use std::time::Duration;

use bytes::Bytes;
use quinn_proto::{Connection, Dir, StreamId};
use web_transport_proto::http::header::ORIGIN;
use web_transport_proto::{Capsule, ConnectError, ConnectRequest, ConnectResponse, Frame, Settings, StreamUni, VarInt};

use super::{Framing, Goodbye, StreamEvent, StreamState, read_stream};
use crate::MAX_TOKEN;
use crate::origins::Origins;

/// The most bytes that are kept of a request that is not whole yet. A browser's has about 200.
const MAX_REQUEST: usize = 8192;

/// A page never sees the reason in QUIC's close, so that waits this long for the capsule to arrive.
const LINGER: Duration = Duration::from_secs(2);

const H3_NO_ERROR: u32 = 0x100;
const H3_GENERAL_PROTOCOL_ERROR: u32 = 0x101;

enum Stage {
    /// The server's settings have not been sent.
    New,
    AwaitingRequest {
        stream: Option<StreamId>,
        bytes: Vec<u8>,
    },
    /// The session is open. Its ID is that of the request's stream.
    Open(StreamId),
    Ended,
}

/// A one-way stream from the browser: the token's, or one of HTTP/3's own.
struct Incoming {
    id: StreamId,
    bytes: Vec<u8>,
}

pub(crate) struct WebTransport {
    origins: Origins,
    stage: Stage,
    incoming: Vec<Incoming>,
    datagram_header: Vec<u8>,
}

impl WebTransport {
    pub(crate) const ALPN: &[u8] = b"h3";

    /// HTTP/3's control stream and its two for header compression, the token's, and room for a browser's extensions.
    pub(crate) const ONE_WAY_STREAMS: u8 = 8;

    pub(crate) fn new(origins: Origins) -> Self {
        Self { origins, stage: Stage::New, incoming: Vec::new(), datagram_header: Vec::new() }
    }

    fn send_settings(&mut self, connection: &mut Connection) -> Option<StreamEvent> {
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut bytes);
        self.stage = Stage::AwaitingRequest { stream: None, bytes: Vec::new() };
        let sent = connection.streams().open(Dir::Uni).is_some_and(|stream| write(connection, stream, &bytes));
        (!sent).then_some(StreamEvent::misbehaved("the client takes no control stream"))
    }

    /// A foreign page's session is opened and closed at once, because a browser hides the status of a refusal.
    fn answer(
        &mut self,
        connection: &mut Connection,
        stream: StreamId,
        request: &ConnectRequest,
    ) -> Option<StreamEvent> {
        let mut response = Vec::new();
        if ConnectResponse::OK.encode(&mut response).is_err() || !write(connection, stream, &response) {
            return Some(StreamEvent::misbehaved("the client takes no response"));
        }
        self.stage = Stage::Open(stream);
        varint(stream.index()).encode(&mut self.datagram_header);
        let is_listed = request.headers.get(ORIGIN).is_some_and(|origin| self.origins.contains(origin.as_bytes()));
        (!is_listed).then_some(StreamEvent::Dismiss(Goodbye::ForeignOrigin, ""))
    }

    /// Reads the token, and passes over HTTP/3's own streams, which say nothing that one session needs.
    fn read_incoming(&mut self, connection: &mut Connection, session: StreamId) -> Option<StreamEvent> {
        while let Some(id) = connection.streams().accept(Dir::Uni) {
            self.incoming.push(Incoming { id, bytes: Vec::new() });
        }
        let mut event = None;
        self.incoming.retain_mut(|Incoming { id, bytes }| {
            let state = read_stream(connection, *id, bytes);
            match payload(bytes, session) {
                Some(token) if token.len() > MAX_TOKEN => {
                    event = Some(StreamEvent::misbehaved("the token is too long"))
                }
                Some(token) if state == StreamState::Finished => {
                    event.get_or_insert_with(|| StreamEvent::Token(token.to_vec()));
                }
                Some(_) => {}
                // What is kept still tells whose stream it is.
                None => bytes.truncate(2 * VarInt::MAX_SIZE),
            }
            state == StreamState::Open
        });
        event
    }
}

impl Framing for WebTransport {
    fn datagram_header(&self) -> &[u8] {
        &self.datagram_header
    }

    fn packet(&self, mut datagram: Bytes) -> Option<Bytes> {
        let Stage::Open(session) = self.stage else { return None };
        (VarInt::decode(&mut datagram).ok()? == varint(session.index())).then_some(datagram)
    }

    fn read_streams(&mut self, connection: &mut Connection) -> Option<StreamEvent> {
        match &mut self.stage {
            Stage::New => self.send_settings(connection),
            Stage::AwaitingRequest { stream, bytes } => {
                *stream = stream.or_else(|| connection.streams().accept(Dir::Bi));
                let stream = (*stream)?;
                let may_grow = read_stream(connection, stream, bytes) == StreamState::Open && bytes.len() < MAX_REQUEST;
                match ConnectRequest::decode(&mut bytes.as_slice()) {
                    Ok(request) => self.answer(connection, stream, &request),
                    Err(ConnectError::UnexpectedEnd) if may_grow => None,
                    Err(_) => Some(StreamEvent::misbehaved("this server takes only WebTransport requests")),
                }
            }
            &mut Stage::Open(session) => {
                if read_stream(connection, session, &mut Vec::new()) == StreamState::Open {
                    return self.read_incoming(connection, session);
                }
                self.stage = Stage::Ended;
                Some(StreamEvent::Dismiss(Goodbye::Closed, ""))
            }
            Stage::Ended => None,
        }
    }

    fn announce_close(&mut self, connection: &mut Connection, goodbye: Goodbye, words: &str) -> Duration {
        let Stage::Open(session) = std::mem::replace(&mut self.stage, Stage::Ended) else { return Duration::ZERO };
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code: goodbye as u32, reason: words.into() }.encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        varint(capsule.len() as u64).encode(&mut frame);
        frame.append(&mut capsule);
        let sent = write(connection, session, &frame) && connection.send_stream(session).finish().is_ok();
        if sent { LINGER } else { Duration::ZERO }
    }

    fn close_code(&self, goodbye: Goodbye) -> quinn_proto::VarInt {
        if matches!(goodbye, Goodbye::Misbehaved) { H3_GENERAL_PROTOCOL_ERROR.into() } else { H3_NO_ERROR.into() }
    }
}

/// What follows the header of a stream, if that has come and names this session.
fn payload(mut bytes: &[u8], session: StreamId) -> Option<&[u8]> {
    let is_webtransport = StreamUni::decode(&mut bytes).ok()? == StreamUni::WEBTRANSPORT;
    (is_webtransport && VarInt::decode(&mut bytes).ok()? == varint(session.into())).then_some(bytes)
}

/// Says whether the peer's window took all of it. The server writes little more than a kilobyte to any stream.
fn write(connection: &mut Connection, stream: StreamId, bytes: &[u8]) -> bool {
    connection.send_stream(stream).write(bytes) == Ok(bytes.len())
}

fn varint(value: u64) -> VarInt {
    VarInt::from_u64(value).expect("stream IDs and lengths have at most 62 bits")
}
