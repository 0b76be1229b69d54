//! A UDP socket that never blocks, with simulated faults around it on request.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::time::Duration;

use bytes::BytesMut;
use netblob::sim::{Faults, Link};
use quinn_proto::{EcnCodepoint, Transmit};
use quinn_udp::{RecvMeta, UdpSocketState};

use crate::clock::Clock;

/// Datagrams wait in the system's buffer from one frame to the next. The system may grant less than this.
const SYSTEM_BUFFER: usize = 4 << 20;

/// The system may join several datagrams of one sender into a read of up to this size.
const LARGEST_READ: usize = 1 << 16;

#[derive(Clone)]
pub(crate) struct Datagram {
    pub(crate) remote: SocketAddr,
    pub(crate) local: Option<IpAddr>,
    pub(crate) ecn: Option<EcnCodepoint>,
    pub(crate) bytes: BytesMut,
}

struct Simulation {
    inbound: Link<Datagram>,
    outbound: Link<Datagram>,
}

pub(crate) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
    clock: Clock,
    buffer: Vec<u8>,
    arrived: VecDeque<Datagram>,
    simulation: Option<Simulation>,
}

impl Socket {
    pub(crate) fn new(udp: UdpSocket, clock: Clock) -> io::Result<Self> {
        let state = UdpSocketState::new((&udp).into())?;
        // Some systems refuse a size over their limit rather than cap it, and their default still works.
        let _ = state.set_recv_buffer_size((&udp).into(), SYSTEM_BUFFER);
        let _ = state.set_send_buffer_size((&udp).into(), SYSTEM_BUFFER);
        Ok(Self { udp, state, clock, buffer: vec![0; LARGEST_READ], arrived: VecDeque::new(), simulation: None })
    }

    pub(crate) fn local_addr(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }

    /// Where the system may fragment a datagram, probing for the path's size proves nothing.
    pub(crate) fn can_probe_path(&self) -> bool {
        !self.state.may_fragment()
    }

    pub(crate) fn set_faults(&mut self, faults: Faults) {
        let Simulation { inbound, outbound } = self
            .simulation
            .get_or_insert_with(|| Simulation { inbound: Link::new(faults, 1), outbound: Link::new(faults, 2) });
        inbound.set_faults(faults);
        outbound.set_faults(faults);
    }

    /// Reads the system's buffer until it is empty, or `limit` datagrams have come.
    pub(crate) fn fill(&mut self, limit: usize) -> io::Result<()> {
        let mut meta = [RecvMeta::default()];
        for _ in 0..limit {
            match self.state.recv((&self.udp).into(), &mut [IoSliceMut::new(&mut self.buffer)], &mut meta) {
                Ok(_) => self.keep(&meta[0]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if concerns_one_datagram(&error) => {}
                Err(error) => return Err(error),
            }
            if self.arrived.len() >= limit {
                break;
            }
        }
        if let Some(Simulation { inbound, .. }) = &mut self.simulation {
            let now = self.clock.elapsed();
            self.arrived.drain(..).for_each(|datagram| inbound.send(now, datagram));
            self.arrived.extend(std::iter::from_fn(|| inbound.poll(now)));
        }
        self.release_due();
        Ok(())
    }

    fn keep(&mut self, meta: &RecvMeta) {
        let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
        for bytes in self.buffer[..meta.len].chunks(meta.stride.max(1)) {
            self.arrived.push_back(Datagram { remote: meta.addr, local: meta.dst_ip, ecn, bytes: bytes.into() });
        }
    }

    /// The next datagram of the last [`Socket::fill`].
    pub(crate) fn pop(&mut self) -> Option<Datagram> {
        self.arrived.pop_front()
    }

    pub(crate) fn send(&mut self, transmit: &Transmit, buffer: &[u8]) {
        let (remote, local, ecn) = (transmit.destination, transmit.src_ip, transmit.ecn);
        let bytes = &buffer[..transmit.size];
        match &mut self.simulation {
            None => self.write(remote, local, ecn, bytes),
            Some(Simulation { outbound, .. }) => {
                outbound.send(self.clock.elapsed(), Datagram { remote, local, ecn, bytes: bytes.into() });
                self.release_due();
            }
        }
    }

    fn release_due(&mut self) {
        if self.simulation.is_some() {
            self.release(self.clock.elapsed());
        }
    }

    fn release(&mut self, until: Duration) {
        while let Some(late) = self.simulation.as_mut().and_then(|simulation| simulation.outbound.poll(until)) {
            self.write(late.remote, late.local, late.ecn, &late.bytes);
        }
    }

    fn write(&self, destination: SocketAddr, src_ip: Option<IpAddr>, ecn: Option<EcnCodepoint>, contents: &[u8]) {
        let ecn = ecn.and_then(|ecn| quinn_udp::EcnCodepoint::from_bits(ecn as u8));
        let transmit = quinn_udp::Transmit { destination, ecn, contents, segment_size: None, src_ip };
        // A datagram that the system refuses is lost like any other: netblob counts and mends it.
        let _ = self.state.try_send((&self.udp).into(), &transmit);
    }
}

impl Drop for Socket {
    /// A real link would still deliver what is on its way, the last goodbye included.
    fn drop(&mut self) {
        self.release(Duration::MAX);
    }
}

/// Whether a failed read leaves the socket sound. Systems report there that an earlier datagram did not arrive: Windows
/// on any socket, and others on a connected one. One player's bad route must not end the server.
fn concerns_one_datagram(error: &io::Error) -> bool {
    use ErrorKind::{
        ConnectionAborted, ConnectionRefused, ConnectionReset, HostUnreachable, Interrupted, NetworkUnreachable,
        TimedOut,
    };
    // These of Windows have no `ErrorKind`. No other system uses numbers as high.
    const TOO_LONG: i32 = 10040;
    const TTL_EXPIRED: i32 = 10052;
    const HOST_DOWN: i32 = 10064;

    let undelivered =
        [ConnectionAborted, ConnectionRefused, ConnectionReset, HostUnreachable, NetworkUnreachable, TimedOut];
    undelivered.contains(&error.kind())
        || error.kind() == Interrupted
        || matches!(error.raw_os_error(), Some(TOO_LONG | TTL_EXPIRED | HOST_DOWN))
}

/// No socket on loopback gives these errors.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_route_on_windows_is_no_failure_of_the_socket() {
        let [ttl_expired, too_long, not_a_socket] = [10052, 10040, 10038].map(io::Error::from_raw_os_error);
        assert!(concerns_one_datagram(&ttl_expired) && concerns_one_datagram(&too_long));
        assert!(concerns_one_datagram(&ErrorKind::HostUnreachable.into()));
        assert!(!concerns_one_datagram(&not_a_socket));
    }
}
