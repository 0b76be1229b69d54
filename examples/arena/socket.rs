//! A real UDP socket on loopback, with a faulty link in front of what it sends.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use netblob::sim::{Faults, Link};

pub struct LossySocket {
    socket: UdpSocket,
    link: Link<(SocketAddr, Vec<u8>)>,
}

impl LossySocket {
    pub fn bind(faults: Faults, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, link: Link::new(faults, seed) })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub fn send(&mut self, now: Duration, to: SocketAddr, packet: &[u8]) {
        self.link.send(now, (to, packet.to_vec()));
    }

    /// Writes the packets whose delay is over.
    pub fn flush(&mut self, now: Duration) -> io::Result<()> {
        while let Some((to, packet)) = self.link.poll(now) {
            unless_blocked(self.socket.send_to(&packet, to))?;
        }
        Ok(())
    }

    pub fn receive(&self, buffer: &mut [u8]) -> io::Result<Option<(usize, SocketAddr)>> {
        unless_blocked(self.socket.recv_from(buffer))
    }
}

fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}
