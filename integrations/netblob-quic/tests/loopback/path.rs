//! One direction of a simulated network path, and a relay that puts two of them between real sockets.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use netblob::sim::{Faults, Link};

const UDP_AND_IP_HEADERS: usize = 28;
const LONGEST_QUEUE: Duration = Duration::from_millis(200);

/// A bottleneck with a drop-tail queue, and a faulty link behind it.
pub(crate) struct Path {
    pub(crate) link: Link,
    bytes_per_second: f64,
    busy_until: Duration,
}

impl Path {
    pub(crate) fn new(faults: Faults, bytes_per_second: f64, seed: u64) -> Self {
        Self { link: Link::new(faults, seed), bytes_per_second, busy_until: Duration::ZERO }
    }

    pub(crate) fn send(&mut self, now: Duration, packet: &[u8]) {
        if self.busy_until <= now + LONGEST_QUEUE {
            let sending = Duration::from_secs_f64((packet.len() + UDP_AND_IP_HEADERS) as f64 / self.bytes_per_second);
            self.busy_until = self.busy_until.max(now) + sending;
            self.link.send(self.busy_until, packet.to_vec());
        }
    }
}

/// Stands between a client and a server, as a home router does.
pub(crate) struct Relay {
    /// The client connects to this.
    inside: UdpSocket,
    outside: UdpSocket,
    client: Option<SocketAddr>,
    server: SocketAddr,
}

impl Relay {
    pub(crate) fn new(server: SocketAddr) -> Self {
        Self { inside: loopback(), outside: loopback(), client: None, server }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.inside.local_addr().unwrap()
    }

    /// Gives the client another port, as seen from the server, and returns the new address.
    pub(crate) fn rebind(&mut self) -> SocketAddr {
        self.outside = loopback();
        self.outside.local_addr().unwrap()
    }

    pub(crate) fn carry(&mut self, now: Duration, up: &mut Path, down: &mut Path) {
        let mut buffer = [0; 2048];
        await_loopback();
        while let Ok((len, client)) = self.inside.recv_from(&mut buffer) {
            self.client = Some(client);
            up.send(now, &buffer[..len]);
        }
        while let Ok(len) = self.outside.recv(&mut buffer) {
            down.send(now, &buffer[..len]);
        }
        while let Some(packet) = up.link.poll(now) {
            self.outside.send_to(&packet, self.server).unwrap();
        }
        while let Some(packet) = down.link.poll(now) {
            self.inside.send_to(&packet, self.client.unwrap()).unwrap();
        }
        await_loopback();
    }
}

pub(crate) fn loopback() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

/// Returns when what was sent on loopback has arrived, so that no real delay shows on the virtual clock.
pub(crate) fn await_loopback() {
    thread_local!(static MARKER: UdpSocket = UdpSocket::bind("127.0.0.1:0").unwrap());
    MARKER.with(|socket| {
        socket.send_to(&[0], socket.local_addr().unwrap()).unwrap();
        socket.recv(&mut [0]).unwrap();
    });
}
