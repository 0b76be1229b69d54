//! The client's end of the transport.

mod dialer;
mod route;

use std::fmt;
use std::net::ToSocketAddrs;
use std::time::Duration;

use netblob::sim::Faults;
use netblob::{Client, DisconnectReason};
use quinn_proto::{Dir, TransportErrorCode};

use crate::MAX_TOKEN;
use crate::clock::Clock;
use crate::error::{ConnectionError, SetupError};
use crate::framing::Goodbye;
use crate::session::{self, WireStats};
use crate::trust::{self, Trust};
use dialer::Dialer;
use route::Failure;

/// Carries one [`Client`]'s packets. To connect again, make a new one of each.
///
/// In each frame, call [`QuicClient::receive`] before the client's events are polled, and [`QuicClient::send`] after
/// its tick. Nothing happens in between: there is no thread.
pub struct QuicClient {
    clock: Clock,
    dialer: Dialer,
    /// Held back until the server is verified.
    token: Option<Vec<u8>>,
}

impl QuicClient {
    /// Starts connecting to `server`. Only the look-up of a host name can block. If there are several addresses, they
    /// are tried in their order, a quarter of a second apart, and the first that proves its identity is kept.
    ///
    /// The token is for the server's game to judge: a password, a ticket from a login service, a name, or nothing.
    /// [`ClientEvent::Connected`](netblob::ClientEvent::Connected) follows once it is accepted.
    ///
    /// # Errors
    /// If no address is usable, no socket can be opened, or the token is over [`MAX_TOKEN`].
    pub fn connect(server: impl ToSocketAddrs, trust: &Trust, token: impl AsRef<[u8]>) -> Result<Self, SetupError> {
        let token = token.as_ref();
        if token.len() > MAX_TOKEN {
            return Err(SetupError::TokenTooLong(token.len()));
        }
        let unusable = |error| SetupError::Address(format!("{error} (an address is a host, a colon and a port)"));
        let addresses = server.to_socket_addrs().map_err(unusable)?.collect();
        let clock = Clock::new();
        Ok(Self { dialer: Dialer::new(addresses, trust, &clock)?, clock, token: Some(token.to_vec()) })
    }

    /// Gives the client the packets that have arrived. `now` is on the clock of [`Client::tick`].
    ///
    /// # Errors
    /// Once, if the transport ends the connection. The client gives its `Disconnected` event as well. An end that
    /// netblob can name itself, such as a timeout or the server's shutdown, is only that event.
    pub fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), ConnectionError> {
        self.clock.advance(now);
        let failure = self.dialer.update();
        while let Some(packet) = self.dialer.route_mut().session.poll_packet() {
            // The client counts a packet that it refuses, and disconnects if it must.
            let _ = client.handle_packet(now, &packet);
        }
        if client.disconnect_reason().is_some() {
            return Ok(());
        }
        let outcome = match failure {
            Some(Failure::Quic(error)) => {
                client.transport_ended(session::disconnect_reason(&error));
                return explain(error).map_or(Ok(()), Err);
            }
            Some(Failure::Socket(error)) => Err(error.into()),
            None => self.present_token(),
        };
        outcome.inspect_err(|_| client.transport_ended(DisconnectReason::Transport))
    }

    fn present_token(&mut self) -> Result<(), ConnectionError> {
        let session = &mut self.dialer.route_mut().session;
        let Some(token) = self.token.take_if(|_| session.is_open()) else { return Ok(()) };
        let connection = &mut session.connection;
        let stream = connection.datagrams().max_size().and_then(|_| connection.streams().open(Dir::Uni));
        let sent = stream.is_some_and(|stream| {
            let mut stream = connection.send_stream(stream);
            stream.write(&token) == Ok(token.len()) && stream.finish().is_ok()
        });
        if sent { Ok(()) } else { Err(ConnectionError::Quic("the server takes no token or no datagrams".into())) }
    }

    /// Sends what the client has to say. It may also be called between ticks, for urgent blobs.
    pub fn send(&mut self, client: &mut Client) {
        if client.disconnect_reason().is_some() {
            self.dialer.stop();
            self.dialer.route_mut().session.close(Goodbye::Closed, "");
        }
        let budget = client.stats().budget;
        for route in self.dialer.routes_mut() {
            route.session.send(&mut route.endpoint, budget, |buffer| client.poll_transmit(buffer));
        }
    }

    /// Disconnects the client and tells the server. It returns at once.
    pub fn shutdown(mut self, client: &mut Client) {
        client.disconnect();
        self.send(client);
    }

    /// Puts a simulated bad link around the socket, with these faults in each direction. QUIC feels them too.
    pub fn set_faults(&mut self, faults: Faults) {
        self.dialer.set_faults(faults);
    }

    /// For tests: runs QUIC's timers and the [faults](QuicClient::set_faults) by the `now` that is given to
    /// [`QuicClient::receive`], in place of the system's clock. Seconds of a bad link then take no time to play.
    pub fn follow_game_clock(&mut self) {
        self.clock.follow_game();
    }

    /// The connection's traffic so far.
    pub fn wire_stats(&self) -> WireStats {
        self.dialer.route().session.stats()
    }
}

impl fmt::Debug for QuicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicClient").field("server", &self.dialer.route().server()).finish_non_exhaustive()
    }
}

/// `None` for an ordinary close.
fn explain(error: quinn_proto::ConnectionError) -> Option<ConnectionError> {
    use quinn_proto::ConnectionError::{ApplicationClosed, ConnectionClosed, TransportError};
    Some(match error {
        ApplicationClosed(close) if close.error_code == Goodbye::Closed.code() => return None,
        ApplicationClosed(close) if close.error_code == Goodbye::Refused.code() => {
            ConnectionError::Refused(String::from_utf8_lossy(&close.reason).into())
        }
        ApplicationClosed(close) if close.error_code == Goodbye::Full.code() => ConnectionError::ServerFull,
        ApplicationClosed(close) if close.error_code == Goodbye::Unanswered.code() => ConnectionError::Unanswered,
        ConnectionClosed(close) if close.error_code == TransportErrorCode::CONNECTION_REFUSED => {
            ConnectionError::ServerFull
        }
        TransportError(error) if let Some(objection) = trust::objection(&error) => {
            ConnectionError::Untrusted(objection)
        }
        other => ConnectionError::Quic(other.to_string()),
    })
}
