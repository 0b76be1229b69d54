//! One QUIC connection, at either end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use netblob::Budget;
use quinn_proto::{
    Connection, ConnectionError, ConnectionHandle, Event, Transmit, TransportConfig, TransportErrorCode, VarInt,
};

use crate::MAX_TOKEN;
use crate::congestion::{Control, ControlSwitch};
use crate::endpoint::Endpoint;
use crate::framing::{Framing, Goodbye, Native, StreamEvent};

/// How long a client goes on with one handshake before it starts a new one.
pub(crate) const HANDSHAKE_LIFETIME: Duration = Duration::from_secs(20);

/// Room for one packet of any size. [`Session::send`] never queues a second.
const SEND_BUFFER: usize = 2048;

/// What one connection has put on the network, with QUIC's headers and acknowledgements but not UDP's and IP's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WireStats {
    /// UDP datagrams sent.
    pub datagrams_sent: u64,
    /// The bytes of those datagrams.
    pub bytes_sent: u64,
    /// UDP datagrams received.
    pub datagrams_received: u64,
    /// The bytes of those datagrams.
    pub bytes_received: u64,
    /// The largest netblob packet that the path takes now, in bytes, or 0 before the handshake.
    pub packet_size: usize,
    /// Whether a packet is waiting for QUIC to let it out. No other is built meanwhile. QUIC holds packets back
    /// only on a connection whose [`Budget`] is unlimited.
    pub congested: bool,
}

/// Settings for one connection. They grant the peer no stream.
pub(crate) fn transport(switch: &ControlSwitch) -> TransportConfig {
    let window = VarInt::from_u32(MAX_TOKEN as u32 + 1);
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .stream_receive_window(window)
        .receive_window(window)
        .datagram_send_buffer_size(SEND_BUFFER)
        .congestion_controller_factory(Arc::new(switch.clone()))
        .initial_rtt(Duration::from_millis(100))
        // netblob has a keep-alive and a timeout that the game sets, and admission has its own deadline.
        .max_idle_timeout(None);
    config
}

struct Closing {
    goodbye: Goodbye,
    words: String,
    /// When QUIC's close is due. It is set once the last packets have left.
    due: Option<Instant>,
}

pub(crate) struct Session {
    handle: ConnectionHandle,
    pub(crate) connection: Connection,
    framing: Box<dyn Framing>,
    switch: ControlSwitch,
    /// What quinn reports as the space in its queue when that is empty.
    empty_queue: usize,
    congested: bool,
    packet_size: usize,
    closing: Option<Closing>,
}

impl Session {
    /// The switch is the one that the connection's [`transport`] was made with.
    pub(crate) fn new(handle: ConnectionHandle, mut connection: Connection, switch: ControlSwitch) -> Self {
        let empty_queue = connection.datagrams().send_buffer_space();
        let framing = Box::new(Native::default());
        Self { handle, connection, framing, switch, empty_queue, congested: false, packet_size: 0, closing: None }
    }

    pub(crate) fn set_framing(&mut self, framing: Box<dyn Framing>) {
        self.framing = framing;
    }

    /// For a server: reads what has come on the client's streams.
    pub(crate) fn read_streams(&mut self) -> Option<StreamEvent> {
        self.framing.read_streams(&mut self.connection)
    }

    /// Runs the timers. Returns the cause, once, if the connection has ended other than by [`Session::close`].
    pub(crate) fn update(&mut self, endpoint: &mut Endpoint) -> Option<ConnectionError> {
        self.connection.handle_timeout(endpoint.now());
        endpoint.exchange(self.handle, &mut self.connection);
        let mut lost = None;
        while let Some(event) = self.connection.poll() {
            if let Event::ConnectionLost { reason } = event {
                lost = Some(reason);
            }
        }
        lost
    }

    /// Whether the peer has been verified and the connection has not ended.
    pub(crate) fn is_open(&self) -> bool {
        !self.connection.is_handshaking() && !self.connection.is_closed()
    }

    /// The next packet that has arrived, also after the connection has ended.
    pub(crate) fn poll_packet(&mut self) -> Option<Bytes> {
        std::iter::from_fn(|| self.connection.datagrams().recv()).find_map(|datagram| self.framing.packet(datagram))
    }

    /// Sends the packets that `write` gives for as long as they leave at once, and then whatever QUIC has to say.
    ///
    /// Nothing is built behind a packet that waits. What the link cannot carry so stays with netblob, which merges
    /// changes and chooses by priority, where a queue here would deliver old states one after another.
    pub(crate) fn send(
        &mut self,
        endpoint: &mut Endpoint,
        budget: Budget,
        mut write: impl FnMut(&mut [u8]) -> Option<usize>,
    ) {
        self.switch.set(self.control(budget));
        if self.is_waiting() {
            self.flush(endpoint);
        }
        let mut buffer = [0; SEND_BUFFER];
        let header = self.framing.datagram_header().len();
        buffer[..header].copy_from_slice(self.framing.datagram_header());
        while self.is_open() && !self.is_waiting() {
            let datagram_size = self.connection.datagrams().max_size().unwrap_or(0).min(self.empty_queue);
            self.packet_size = datagram_size.saturating_sub(header);
            let Some(len) = write(&mut buffer[header..][..self.packet_size]) else { break };
            let queued = self.connection.datagrams().send(Bytes::copy_from_slice(&buffer[..header + len]), false);
            debug_assert!(queued.is_ok(), "the packet was made to fit an empty queue");
            self.flush(endpoint);
        }
        self.congested = self.is_waiting();
        self.close_when_due(endpoint.now());
        self.flush(endpoint);
    }

    fn close_when_due(&mut self, now: Instant) {
        let Some(Closing { goodbye, words, due }) = &mut self.closing else { return };
        if self.connection.is_closed() {
            return;
        }
        let due = *due.get_or_insert_with(|| now + self.framing.announce_close(&mut self.connection, *goodbye, words));
        if now >= due {
            self.connection.close(now, self.framing.close_code(*goodbye), Bytes::copy_from_slice(words.as_bytes()));
        }
    }

    fn control(&self, budget: Budget) -> Control {
        if self.closing.is_some() || self.connection.is_closed() {
            Control::Closing
        } else if self.connection.is_handshaking() || budget == Budget::UNLIMITED {
            Control::Quic
        } else {
            Control::Netblob
        }
    }

    fn is_waiting(&mut self) -> bool {
        self.connection.datagrams().send_buffer_space() < self.empty_queue
    }

    fn flush(&mut self, endpoint: &mut Endpoint) {
        let now = endpoint.now();
        // A router marks a packet that claims ECN where it would drop another, and only QUIC's controller heeds marks.
        let heeds_marks = self.switch.is(Control::Quic);
        let mut write = |buffer: &mut Vec<u8>| {
            let transmit = self.connection.poll_transmit(now, 1, buffer)?;
            Some(Transmit { ecn: transmit.ecn.filter(|_| heeds_marks), ..transmit })
        };
        while endpoint.transmit(|_, buffer| write(buffer)) {}
    }

    /// Makes the next [`Session::send`] close the connection, behind its last packets. The first goodbye stands.
    pub(crate) fn close(&mut self, goodbye: Goodbye, words: &str) {
        self.closing.get_or_insert_with(|| Closing { goodbye, words: words.to_owned(), due: None });
    }

    /// Closes the connection now, with no wait for the goodbye to arrive.
    pub(crate) fn abandon(&mut self, endpoint: &mut Endpoint) {
        self.close(Goodbye::Closed, "");
        self.send(endpoint, Budget::UNLIMITED, |_| None);
        if let Some(closing) = &mut self.closing {
            closing.due = Some(endpoint.now());
        }
        self.close_when_due(endpoint.now());
        self.flush(endpoint);
    }

    pub(crate) fn stats(&self) -> WireStats {
        let stats = self.connection.stats();
        WireStats {
            datagrams_sent: stats.udp_tx.datagrams,
            bytes_sent: stats.udp_tx.bytes,
            datagrams_received: stats.udp_rx.datagrams,
            bytes_received: stats.udp_rx.bytes,
            packet_size: self.packet_size,
            congested: self.congested,
        }
    }
}

/// What the game is told of a connection that QUIC lost.
pub(crate) fn disconnect_reason(error: &ConnectionError) -> netblob::DisconnectReason {
    match error {
        ConnectionError::ApplicationClosed(_) => netblob::DisconnectReason::ClosedByPeer,
        // How a browser drops the connection of a page that has gone.
        ConnectionError::ConnectionClosed(close) if close.error_code == TransportErrorCode::NO_ERROR => {
            netblob::DisconnectReason::ClosedByPeer
        }
        _ => netblob::DisconnectReason::Transport,
    }
}
