//! A UDP socket that never blocks, and that no single datagram can fail.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

use netblob::PACKET_SIZE;

/// A flood must not keep a frame from ending.
const READS_PER_FRAME: usize = 4096;

pub struct Socket(UdpSocket);

impl Socket {
    pub fn bind(address: &str) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// The datagrams that have arrived, with their senders.
    pub fn receive(&self) -> Vec<(SocketAddr, Vec<u8>)> {
        let (mut datagrams, mut buffer) = (Vec::new(), [0; PACKET_SIZE]);
        for _ in 0..READS_PER_FRAME {
            match self.0.recv_from(&mut buffer) {
                Ok((len, from)) => datagrams.push((from, buffer[..len].to_vec())),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Windows reports here that a datagram was too long, or that an earlier one did not arrive.
                Err(error) => eprintln!("cannot read a datagram: {error}"),
            }
        }
        datagrams
    }

    /// A packet that the system refuses is lost like any other, which netblob mends.
    pub fn send(&self, to: SocketAddr, packet: &[u8]) {
        if let Err(error) = self.0.send_to(packet, to) {
            eprintln!("cannot send to {to}: {error}");
        }
    }
}
