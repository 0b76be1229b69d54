//! QUIC's endpoint, which sorts datagrams by connection, joined to its socket.

use std::io;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{
    Connection, ConnectionHandle, DatagramEvent, EndpointConfig, RandomConnectionIdGenerator, ServerConfig, Transmit,
};

use crate::clock::Clock;
use crate::socket::Socket;

/// The most datagrams that one `receive` reads, so that a flood cannot hold the game in it.
const READS: usize = 8192;

pub(crate) struct Endpoint {
    pub(crate) quic: quinn_proto::Endpoint,
    pub(crate) socket: Socket,
    clock: Clock,
    buffer: Vec<u8>,
}

impl Endpoint {
    pub(crate) fn server(udp: UdpSocket, config: ServerConfig, clock: Clock) -> io::Result<Self> {
        Self::new(udp, EndpointConfig::default(), Some(config), clock)
    }

    /// A client has one connection on its socket, so the server's packets need not carry an ID for it.
    pub(crate) fn client(udp: UdpSocket, clock: Clock) -> io::Result<Self> {
        let mut config = EndpointConfig::default();
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
        Self::new(udp, config, None, clock)
    }

    fn new(udp: UdpSocket, config: EndpointConfig, server: Option<ServerConfig>, clock: Clock) -> io::Result<Self> {
        let socket = Socket::new(udp, clock.clone())?;
        let quic = quinn_proto::Endpoint::new(Arc::new(config), server.map(Arc::new), socket.can_probe_path(), None);
        Ok(Self { quic, socket, clock, buffer: Vec::new() })
    }

    pub(crate) fn now(&self) -> Instant {
        self.clock.now()
    }

    /// Takes what has arrived from the system, for [`Endpoint::poll`].
    pub(crate) fn read(&mut self) -> io::Result<()> {
        self.socket.fill(READS)
    }

    /// The next datagram that belongs to a connection or asks for one. The endpoint answers the others itself.
    pub(crate) fn poll(&mut self) -> Option<DatagramEvent> {
        loop {
            let datagram = self.socket.pop()?;
            self.buffer.clear();
            let (remote, local, ecn) = (datagram.remote, datagram.local, datagram.ecn);
            match self.quic.handle(self.clock.now(), remote, local, ecn, datagram.bytes, &mut self.buffer) {
                Some(DatagramEvent::Response(transmit)) => self.socket.send(&transmit, &self.buffer),
                None => {}
                event => return event,
            }
        }
    }

    /// Sends the datagram that `write` puts in the buffer, and says whether there was one.
    pub(crate) fn transmit(
        &mut self,
        write: impl FnOnce(&mut quinn_proto::Endpoint, &mut Vec<u8>) -> Option<Transmit>,
    ) -> bool {
        self.buffer.clear();
        write(&mut self.quic, &mut self.buffer).map(|transmit| self.socket.send(&transmit, &self.buffer)).is_some()
    }

    /// Keeps the endpoint's table of connection IDs in step with a connection.
    pub(crate) fn exchange(&mut self, handle: ConnectionHandle, connection: &mut Connection) {
        while let Some(event) = connection.poll_endpoint_events() {
            if let Some(answer) = self.quic.handle_event(handle, event) {
                connection.handle_event(answer);
            }
        }
    }
}
