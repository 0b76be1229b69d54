//! The client's end of the transport.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use netblob::sim::Faults;
use netblob::{Client, DisconnectReason};
use quinn_proto::{ClientConfig, DatagramEvent, Dir, TransportErrorCode};

use crate::MAX_TOKEN;
use crate::endpoint::Endpoint;
use crate::error::{ConnectionError, SetupError};
use crate::session::{self, Goodbye, LINGER, SHUTDOWN_PAUSE, Session, WireStats};
use crate::trust::{self, Trust};

/// Carries one [`Client`]'s packets. To connect again, make a new one of each.
///
/// In each frame, call [`QuicClient::receive`] before the client's events are polled, and [`QuicClient::send`] after
/// its tick. Nothing happens in between: there is no thread.
pub struct QuicClient {
    endpoint: Endpoint,
    session: Session,
    /// Held back until the server is verified.
    token: Option<Vec<u8>>,
}

impl QuicClient {
    /// Starts connecting to the first address that `server` resolves to. Only the look-up of a host name can block.
    ///
    /// The token is for the server's game to judge: a password, a ticket from a login service, a name, or nothing.
    /// [`ClientEvent::Connected`](netblob::ClientEvent::Connected) follows once it is accepted.
    ///
    /// # Errors
    /// If the address is unusable, no socket can be opened, or the token is over [`MAX_TOKEN`].
    pub fn connect(server: impl ToSocketAddrs, trust: &Trust, token: impl AsRef<[u8]>) -> Result<Self, SetupError> {
        let token = token.as_ref();
        if token.len() > MAX_TOKEN {
            return Err(SetupError::TokenTooLong(token.len()));
        }
        let unusable = |error| SetupError::Address(format!("{error} (an address is a host, a colon and a port)"));
        let server = server.to_socket_addrs().map_err(unusable)?.next();
        let server = server.ok_or_else(|| SetupError::Address("the name has no address".into()))?;
        let mut endpoint = Endpoint::new(UdpSocket::bind((local_ip(server), 0))?, None)?;
        let mut config = ClientConfig::new(trust.crypto.clone());
        config.transport_config(session::transport(0));
        let name = trust.server_name.clone().unwrap_or_else(|| server.ip().to_string());
        let started = endpoint.quic.connect(Instant::now(), config, server, &name);
        let (handle, connection) = started.map_err(|error| SetupError::Address(error.to_string()))?;
        Ok(Self { endpoint, session: Session::new(handle, connection), token: Some(token.to_vec()) })
    }

    /// Gives the client the packets that have arrived. `now` is on the clock of [`Client::tick`].
    ///
    /// # Errors
    /// Once, if the transport ends the connection. The client gives its `Disconnected` event as well. An end that
    /// netblob can name itself, such as a timeout or the server's shutdown, is only that event.
    pub fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), ConnectionError> {
        let read = self.read();
        let lost = self.session.update(&mut self.endpoint);
        while let Some(packet) = self.session.poll_packet() {
            // The client counts a packet that it refuses, and disconnects if it must.
            let _ = client.handle_packet(now, &packet);
        }
        if client.disconnect_reason().is_some() {
            return Ok(());
        }
        if let Some(error) = lost {
            client.transport_ended(session::disconnect_reason(&error));
            return explain(error).map_or(Ok(()), Err);
        }
        read.and_then(|()| self.present_token()).inspect_err(|_| client.transport_ended(DisconnectReason::Transport))
    }

    fn read(&mut self) -> Result<(), ConnectionError> {
        self.endpoint.read()?;
        while let Some(event) = self.endpoint.poll() {
            if let DatagramEvent::ConnectionEvent(_, event) = event {
                self.session.connection.handle_event(event);
            }
        }
        Ok(())
    }

    fn present_token(&mut self) -> Result<(), ConnectionError> {
        let Some(token) = self.token.take_if(|_| self.session.is_open()) else { return Ok(()) };
        let connection = &mut self.session.connection;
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
            self.session.close(Goodbye::Closed, "");
        }
        self.session.send(&mut self.endpoint, |buffer| client.poll_transmit(buffer));
    }

    /// Disconnects the client and tells the server. It returns at once, or within a second if the link is congested.
    pub fn shutdown(mut self, client: &mut Client) {
        client.disconnect();
        let start = Instant::now();
        self.send(client);
        while !self.session.connection.is_closed() && start.elapsed() < LINGER && self.read().is_ok() {
            self.session.update(&mut self.endpoint);
            self.send(client);
            thread::sleep(SHUTDOWN_PAUSE);
        }
    }

    /// Puts a simulated bad link around the socket, with these faults in each direction. QUIC feels them too.
    pub fn set_faults(&mut self, faults: Faults) {
        self.endpoint.socket.set_faults(faults);
    }

    /// The connection's traffic so far.
    pub fn wire_stats(&self) -> WireStats {
        self.session.stats()
    }
}

impl Drop for QuicClient {
    fn drop(&mut self) {
        self.session.abandon(&mut self.endpoint);
    }
}

impl fmt::Debug for QuicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicClient").field("server", &self.session.connection.remote_address()).finish_non_exhaustive()
    }
}

/// A client of a local server opens no port to the outside.
fn local_ip(server: SocketAddr) -> IpAddr {
    match (server, server.ip().is_loopback()) {
        (SocketAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (SocketAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (SocketAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (SocketAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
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
