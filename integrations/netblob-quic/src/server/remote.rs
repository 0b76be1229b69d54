//! One client, on its way from the handshake into the game and out again.

use std::time::Duration;

use netblob::{Budget, ConnectionId, Server};
use quinn_proto::{Dir, ReadError, StreamId};

use crate::MAX_TOKEN;
use crate::endpoint::Endpoint;
use crate::session::{self, Goodbye, Session};

enum Stage {
    /// The handshake or the token is not complete.
    Greeting {
        stream: Option<StreamId>,
        token: Vec<u8>,
    },
    /// The game has the token.
    Asking,
    Playing(ConnectionId),
    Leaving,
}

pub(super) struct Remote {
    pub(super) session: Session,
    /// Tells this client from a later one with the same QUIC handle.
    pub(super) serial: u64,
    arrived: Duration,
    stage: Stage,
}

impl Remote {
    pub(super) fn new(session: Session, serial: u64, arrived: Duration) -> Self {
        Self { session, serial, arrived, stage: Stage::Greeting { stream: None, token: Vec::new() } }
    }

    pub(super) fn id(&self) -> Option<ConnectionId> {
        if let Stage::Playing(id) = self.stage { Some(id) } else { None }
    }

    pub(super) fn is_asking(&self) -> bool {
        matches!(self.stage, Stage::Asking)
    }

    pub(super) fn admit(&mut self, id: ConnectionId) {
        self.stage = Stage::Playing(id);
    }

    pub(super) fn dismiss(&mut self, goodbye: Goodbye, words: &str) {
        self.stage = Stage::Leaving;
        self.session.close(goodbye, words);
    }

    /// Gives the server this client's packets. Those of a client that is not accepted are dropped, and netblob's
    /// handshake repeats them. Returns its ID, once, when QUIC has lost the connection.
    pub(super) fn receive(
        &mut self,
        endpoint: &mut Endpoint,
        now: Duration,
        server: &mut Server,
    ) -> Option<ConnectionId> {
        let lost = self.session.update(endpoint);
        while let Some(packet) = self.session.poll_packet() {
            if let Some(id) = self.id() {
                // The server counts a packet that it refuses, and disconnects the client if it must.
                let _ = server.handle_packet(now, id, &packet);
            }
        }
        let (error, id) = (lost?, self.id());
        self.stage = Stage::Leaving;
        id.inspect(|&id| server.transport_ended(id, session::disconnect_reason(&error)))
    }

    /// The token, once, when all of it is here. Dismisses a client that has not been accepted in time.
    pub(super) fn poll_token(&mut self, now: Duration, timeout: Duration) -> Option<Vec<u8>> {
        if matches!(self.stage, Stage::Greeting { .. } | Stage::Asking) && now.saturating_sub(self.arrived) > timeout {
            self.dismiss(Goodbye::Unanswered, "");
        }
        match self.read_token() {
            Ok(None) => None,
            Ok(token) => {
                self.stage = Stage::Asking;
                token
            }
            Err(fault) => {
                self.dismiss(Goodbye::Misbehaved, fault);
                None
            }
        }
    }

    fn read_token(&mut self) -> Result<Option<Vec<u8>>, &'static str> {
        const CUT_SHORT: &str = "the token was cut short";
        let (Stage::Greeting { stream, token }, true) = (&mut self.stage, self.session.is_open()) else {
            return Ok(None);
        };
        let connection = &mut self.session.connection;
        connection.datagrams().max_size().ok_or("the client takes no datagrams")?;
        *stream = stream.or_else(|| connection.streams().accept(Dir::Uni));
        let Some(stream) = *stream else { return Ok(None) };
        let mut stream = connection.recv_stream(stream);
        let mut chunks = stream.read(true).map_err(|_| CUT_SHORT)?;
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) if token.len() + chunk.bytes.len() > MAX_TOKEN => return Err("the token is too long"),
                Ok(Some(chunk)) => token.extend_from_slice(&chunk.bytes),
                Ok(None) => return Ok(Some(std::mem::take(token))),
                Err(ReadError::Blocked) => return Ok(None),
                Err(ReadError::Reset(_)) => return Err(CUT_SHORT),
            }
        }
    }

    /// Sends the server's packets for this client. Returns its ID, once, when the server has ended that connection.
    pub(super) fn send(&mut self, endpoint: &mut Endpoint, server: &mut Server) -> Option<ConnectionId> {
        let stats = self.id().and_then(|id| server.stats(id));
        let ended = self.id().filter(|_| stats.is_none());
        if ended.is_some() {
            self.dismiss(Goodbye::Closed, "");
        }
        let (id, budget) = (self.id(), stats.map_or(Budget::UNLIMITED, |stats| stats.budget));
        self.session.send(endpoint, budget, |buffer| server.poll_transmit(id?, buffer));
        ended
    }
}
