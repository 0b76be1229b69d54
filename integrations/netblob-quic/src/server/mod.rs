//! The server's end of the transport.

mod listener;
mod remote;
mod request;

use std::collections::{BTreeMap, VecDeque};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Duration;
use std::{fmt, io};

use netblob::sim::Faults;
use netblob::{ConnectionId, Server};
use quinn_proto::{ConnectionHandle, DatagramEvent, Incoming};

pub use request::Request;

use crate::clock::Clock;
use crate::congestion::ControlSwitch;
use crate::endpoint::Endpoint;
use crate::error::{AcceptError, SetupError};
use crate::framing::Goodbye;
use crate::identity::Identity;
use crate::options::ServerOptions;
use crate::session::{Session, WireStats};
use listener::Listener;
use remote::Remote;

/// Carries a [`Server`]'s packets to and from the clients that its game accepts.
///
/// In each frame, call [`QuicServer::receive`] and answer the [requests](QuicServer::poll_request) before the server's
/// events are polled, and call [`QuicServer::send`] after its tick. Nothing happens in between: there is no thread.
/// Always pass the same server. It may have connections from other transports too.
pub struct QuicServer {
    endpoint: Endpoint,
    clock: Clock,
    listener: Listener,
    local_addr: SocketAddr,
    options: ServerOptions,
    remotes: BTreeMap<ConnectionHandle, Remote>,
    accepted: BTreeMap<ConnectionId, ConnectionHandle>,
    requests: VecDeque<Request>,
    serial: u64,
}

impl QuicServer {
    /// Listens on a UDP address. With port 0 the system chooses one, which [`QuicServer::local_addr`] tells.
    ///
    /// # Errors
    /// If the address is unusable or taken, or an option is invalid.
    pub fn bind(address: impl ToSocketAddrs, identity: &Identity, options: ServerOptions) -> Result<Self, SetupError> {
        Self::from_socket(UdpSocket::bind(address)?, identity, options)
    }

    /// Listens on a socket that the game has bound: one with options of its own, such as IPv6 and IPv4 together, or one
    /// that a service manager handed over. It is made non-blocking.
    ///
    /// # Errors
    /// If the system refuses to set the socket up, or an option is invalid.
    pub fn from_socket(socket: UdpSocket, identity: &Identity, options: ServerOptions) -> Result<Self, SetupError> {
        let clock = Clock::new();
        let listener = Listener::new(identity, &options, &clock)?;
        let endpoint = Endpoint::server(socket, listener.config.clone(), clock.clone())?;
        Ok(Self {
            local_addr: endpoint.socket.local_addr()?,
            endpoint,
            clock,
            listener,
            options,
            remotes: BTreeMap::new(),
            accepted: BTreeMap::new(),
            requests: VecDeque::new(),
            serial: 0,
        })
    }

    /// The address that the server listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.local_addr
    }

    /// Gives the server the packets that have arrived, and gathers requests. `now` is on the clock of [`Server::tick`].
    ///
    /// # Errors
    /// If the system fails to read the socket. Nothing that a client does causes this.
    pub fn receive(&mut self, now: Duration, server: &mut Server) -> io::Result<()> {
        self.clock.advance(now);
        self.read(now)?;
        for (&handle, remote) in &mut self.remotes {
            if let Some(ended) = remote.receive(&mut self.endpoint, &self.listener, now, server) {
                self.accepted.remove(&ended);
            }
            match remote.poll_token(now, self.options.admission_timeout) {
                Some(_) if self.accepted.len() >= self.options.max_clients => remote.dismiss(Goodbye::Full, ""),
                Some(token) => {
                    let address = remote.session.connection.remote_address();
                    self.requests.push_back(Request { handle, serial: remote.serial, address, token });
                }
                None => {}
            }
        }
        // QUIC gives a drained connection's handle to the next client.
        self.remotes.retain(|_, remote| !remote.session.connection.is_drained());
        self.requests.retain(|request| asking(&mut self.remotes, request).is_some());
        Ok(())
    }

    fn read(&mut self, now: Duration) -> io::Result<()> {
        self.endpoint.read()?;
        while let Some(event) = self.endpoint.poll() {
            match event {
                DatagramEvent::NewConnection(incoming) => self.greet(incoming, now),
                DatagramEvent::ConnectionEvent(handle, event) => {
                    if let Some(remote) = self.remotes.get_mut(&handle) {
                        remote.session.connection.handle_event(event);
                    }
                }
                DatagramEvent::Response(_) => {}
            }
        }
        Ok(())
    }

    /// A client first proves its address, so that forged ones take no place and cost no signature.
    fn greet(&mut self, incoming: Incoming, now: Duration) {
        // A browser hides why a handshake failed. So where one may be calling, a full server says so afterwards.
        let full = self.is_full() && !self.listener.takes_browsers();
        let busy = self.remotes.len() - self.accepted.len() >= self.options.max_pending;
        self.endpoint.transmit(|quic, buffer| {
            if full {
                return Some(quic.refuse(incoming, buffer));
            } else if !incoming.remote_address_validated() {
                return quic.retry(incoming, buffer).map_err(|error| quic.ignore(error.into_incoming())).ok();
            } else if busy {
                quic.ignore(incoming);
                return None;
            }
            let switch = ControlSwitch::default();
            match quic.accept(incoming, self.clock.now(), buffer, Some(self.listener.connection_config(&switch))) {
                Ok((handle, connection)) => {
                    self.serial += 1;
                    self.remotes
                        .insert(handle, Remote::new(Session::new(handle, connection, switch), self.serial, now));
                    None
                }
                Err(error) => error.response,
            }
        });
    }

    fn is_full(&self) -> bool {
        self.accepted.len() >= self.options.max_clients
    }

    /// The next client that asks to be let in.
    pub fn poll_request(&mut self) -> Option<Request> {
        self.requests.pop_front()
    }

    /// Lets a client in, as [`Server::connect`] does. From here on its ID is all that the game needs, and the server
    /// gives one `Disconnected` event for it in the end.
    ///
    /// # Errors
    /// If the client has gone, or the server has filled up.
    pub fn accept(
        &mut self,
        request: Request,
        now: Duration,
        server: &mut Server,
    ) -> Result<ConnectionId, AcceptError> {
        let full = self.is_full();
        let remote = asking(&mut self.remotes, &request).ok_or(AcceptError::Gone)?;
        if full {
            remote.dismiss(Goodbye::Full, "");
            return Err(AcceptError::ServerFull);
        }
        let id = server.connect(now);
        remote.admit(id);
        self.accepted.insert(id, request.handle);
        Ok(id)
    }

    /// Turns a client away. It gets the reason, up to its first 1,000 bytes, as
    /// [`ConnectionError::Refused`](crate::ConnectionError::Refused).
    pub fn refuse(&mut self, request: Request, reason: &str) {
        if let Some(remote) = asking(&mut self.remotes, &request) {
            remote.dismiss(Goodbye::Refused, &reason[..reason.floor_char_boundary(1000)]);
        }
    }

    /// Sends what the server has to say. It may also be called between ticks, for urgent blobs.
    pub fn send(&mut self, server: &mut Server) {
        for remote in self.remotes.values_mut() {
            if let Some(ended) = remote.send(&mut self.endpoint, server) {
                self.accepted.remove(&ended);
            }
        }
    }

    /// Disconnects every client of this transport, tells them, and frees the port. It returns at once. The server's
    /// next ticks give the `Disconnected` events.
    pub fn shutdown(mut self, server: &mut Server) {
        self.accepted.keys().for_each(|&id| server.disconnect(id));
        self.remotes.values_mut().for_each(|remote| remote.session.close(Goodbye::Closed, ""));
        self.send(server);
    }

    /// Puts a simulated bad link around the socket, with these faults in each direction. QUIC feels them too.
    pub fn set_faults(&mut self, faults: Faults) {
        self.endpoint.socket.set_faults(faults);
    }

    /// For tests: runs QUIC's timers and the [faults](QuicServer::set_faults) by the `now` that is given to
    /// [`QuicServer::receive`], in place of the system's clock. Seconds of a bad link then take no time to play.
    pub fn follow_game_clock(&mut self) {
        self.clock.follow_game();
    }

    /// Where an accepted client is now, until its connection ends.
    pub fn address(&self, id: ConnectionId) -> Option<SocketAddr> {
        Some(self.session(id)?.connection.remote_address())
    }

    /// An accepted client's traffic so far, until its connection ends.
    pub fn wire_stats(&self, id: ConnectionId) -> Option<WireStats> {
        Some(self.session(id)?.stats())
    }

    fn session(&self, id: ConnectionId) -> Option<&Session> {
        Some(&self.remotes.get(self.accepted.get(&id)?)?.session)
    }
}

impl Drop for QuicServer {
    fn drop(&mut self) {
        self.remotes.values_mut().for_each(|remote| remote.session.abandon(&mut self.endpoint));
    }
}

impl fmt::Debug for QuicServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients = self.accepted.len();
        f.debug_struct("QuicServer")
            .field("address", &self.local_addr)
            .field("clients", &clients)
            .finish_non_exhaustive()
    }
}

/// The client that made a request, if it still waits for the answer.
fn asking<'a>(remotes: &'a mut BTreeMap<ConnectionHandle, Remote>, request: &Request) -> Option<&'a mut Remote> {
    remotes.get_mut(&request.handle).filter(|remote| remote.serial == request.serial && remote.is_asking())
}
