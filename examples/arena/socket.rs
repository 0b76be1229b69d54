//! A real UDP socket on loopback, with a bad link to each address in front of what it sends.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use fastrand::Rng;
use netblob::sim::{Capacity, Faults, Link};

/// What each direction of each connection is like.
#[derive(Clone)]
pub struct Route {
    pub faults: Faults,
    pub capacity: Option<Capacity>,
}

pub struct LossySocket {
    socket: UdpSocket,
    route: Route,
    seeds: Rng,
    links: BTreeMap<SocketAddr, Link>,
}

impl LossySocket {
    pub fn bind(route: &Route, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, route: route.clone(), seeds: Rng::with_seed(seed), links: BTreeMap::new() })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub fn send(&mut self, now: Duration, to: SocketAddr, packet: &[u8]) {
        let link = self.links.entry(to).or_insert_with(|| {
            let mut link = Link::new(self.route.faults, self.seeds.u64(..));
            if let Some(capacity) = &self.route.capacity {
                link.set_capacity(now, capacity.clone());
            }
            link
        });
        link.send(now, packet.to_vec());
    }

    /// Writes the packets that have come through their links.
    pub fn flush(&mut self, now: Duration) -> io::Result<()> {
        for (to, link) in &mut self.links {
            while let Some(packet) = link.poll(now) {
                unless_blocked(self.socket.send_to(&packet, to))?;
            }
        }
        Ok(())
    }

    /// How many packets have found a link's queue full.
    pub fn packets_dropped(&mut self, now: Duration) -> u64 {
        self.links.values_mut().map(|link| link.stats(now).packets_dropped).sum()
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
