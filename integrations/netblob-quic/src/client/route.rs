//! A client's connection to one address of the server, on a socket of its own.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{ClientConfig, DatagramEvent};

use crate::clock::Clock;
use crate::congestion::ControlSwitch;
use crate::endpoint::Endpoint;
use crate::error::SetupError;
use crate::session::{self, Session};
use crate::trust::Trust;

/// Why a route has ended.
pub(super) enum Failure {
    Quic(quinn_proto::ConnectionError),
    Socket(io::Error),
}

pub(super) struct Route {
    pub(super) endpoint: Endpoint,
    pub(super) session: Session,
    pub(super) opened: Instant,
    pub(super) failure: Option<Failure>,
}

impl Route {
    pub(super) fn open(server: SocketAddr, trust: &Trust, clock: &Clock) -> Result<Self, SetupError> {
        let mut endpoint = Endpoint::client(UdpSocket::bind((local_ip(server), 0))?, clock.clone())?;
        let (switch, opened) = (ControlSwitch::default(), clock.now());
        let mut config = ClientConfig::new(trust.crypto.clone());
        config.transport_config(Arc::new(session::transport(&switch)));
        let name = trust.server_name.clone().unwrap_or_else(|| server.ip().to_string());
        let started = endpoint.quic.connect(opened, config, server, &name);
        let (handle, connection) = started.map_err(|error| SetupError::Address(error.to_string()))?;
        Ok(Self { endpoint, session: Session::new(handle, connection, switch), opened, failure: None })
    }

    pub(super) fn server(&self) -> SocketAddr {
        self.session.connection.remote_address()
    }

    /// Reads what has arrived, and runs the timers.
    pub(super) fn update(&mut self) {
        let read = self.endpoint.read();
        while let Some(event) = self.endpoint.poll() {
            if let DatagramEvent::ConnectionEvent(_, event) = event {
                self.session.connection.handle_event(event);
            }
        }
        let lost = self.session.update(&mut self.endpoint);
        if self.failure.is_none() {
            self.failure = lost.map(Failure::Quic).or(read.err().map(Failure::Socket));
        }
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        self.session.abandon(&mut self.endpoint);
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
