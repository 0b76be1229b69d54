//! One client, on its way from the handshake into the game and out again.

use std::time::Duration;

use netblob::{Budget, ConnectionId, DisconnectReason, Server};

use super::listener::Listener;
use crate::endpoint::Endpoint;
use crate::framing::{Goodbye, StreamEvent};
use crate::session::{self, Session};

enum Stage {
    Handshaking,
    /// The token is not complete.
    Greeting,
    /// The token waits to be polled.
    Greeted(Vec<u8>),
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
        Self { session, serial, arrived, stage: Stage::Handshaking }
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
    /// handshake repeats them. Returns its ID, once, when the connection has ended on the way.
    pub(super) fn receive(
        &mut self,
        endpoint: &mut Endpoint,
        listener: &Listener,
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
        let id = self.id();
        let reason = match lost {
            Some(error) => session::disconnect_reason(&error),
            None => self.read_streams(listener)?,
        };
        self.stage = Stage::Leaving;
        id.inspect(|&id| server.transport_ended(id, reason))
    }

    /// Returns the reason if what the client has said ends the connection.
    fn read_streams(&mut self, listener: &Listener) -> Option<DisconnectReason> {
        if !self.session.is_open() || matches!(self.stage, Stage::Leaving) {
            return None;
        }
        if matches!(self.stage, Stage::Handshaking) {
            self.stage = Stage::Greeting;
            self.session.set_framing(listener.framing(&self.session.connection));
        }
        let event = match self.session.connection.datagrams().max_size() {
            Some(_) => self.session.read_streams()?,
            None => StreamEvent::Dismiss(Goodbye::Misbehaved, "the client takes no datagrams"),
        };
        match event {
            StreamEvent::Token(token) => {
                if matches!(self.stage, Stage::Greeting) {
                    self.stage = Stage::Greeted(token);
                }
                None
            }
            StreamEvent::Dismiss(goodbye, words) => {
                self.dismiss(goodbye, words);
                let has_left = matches!(goodbye, Goodbye::Closed);
                Some(if has_left { DisconnectReason::ClosedByPeer } else { DisconnectReason::Transport })
            }
        }
    }

    /// The token, once, when all of it is here. Dismisses a client that has not been accepted in time.
    pub(super) fn poll_token(&mut self, now: Duration, timeout: Duration) -> Option<Vec<u8>> {
        let is_waiting = !matches!(self.stage, Stage::Playing(_) | Stage::Leaving);
        if is_waiting && now.saturating_sub(self.arrived) > timeout {
            self.dismiss(Goodbye::Unanswered, "");
        }
        let Stage::Greeted(token) = &mut self.stage else { return None };
        let token = std::mem::take(token);
        self.stage = Stage::Asking;
        Some(token)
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
