//! Packets that no real client would write, built by hand from docs/wire-format.md.

use netblob::sim::Network;
use netblob::{BitWriter, ConnectionId, NetBlob, PacketError};

use crate::common::*;

/// The low bits of the first reliable blob's number.
pub const FIRST_BLOB: u64 = (1 << 24) - 300;
pub const RELIABLE: u64 = 0;
pub const UNRELIABLE: u64 = 2;

/// The kinds of section.
const END: u64 = 0;
const BLOBS: u64 = 1;

/// Takes over a connection after an honest handshake.
pub struct Forger {
    pub id: ConnectionId,
    pub bytes_sent: u64,
    sequence: u64,
}

/// A blob type's index on the wire, which takes 3 bits in this protocol.
pub fn index<T: NetBlob>() -> u64 {
    let all = [
        Number::BLOB_ID,
        Order::BLOB_ID,
        Wave::BLOB_ID,
        Bytes::BLOB_ID,
        File::BLOB_ID,
        Label::BLOB_ID,
        Pointer::BLOB_ID,
    ];
    all.iter().filter(|id| id.to_bits() < T::BLOB_ID.to_bits()).count() as u64
}

impl Forger {
    pub fn new(net: &mut Network) -> Self {
        let id = join(net);
        net.remove(id);
        Self { id, bytes_sent: 0, sequence: (1 << 16) - 150 }
    }

    /// Sends a data packet that acknowledges one packet or none, with the given frames as its sections.
    pub fn send(
        &mut self,
        net: &mut Network,
        ack: Option<u64>,
        frames: impl FnOnce(&mut BitWriter<'_>),
    ) -> Result<(), PacketError> {
        let mut buffer = [0; 65_535];
        let mut w = BitWriter::new(&mut buffer);
        self.sequence = (self.sequence + 1) & 0xFFFF;
        w.write_bool(true);
        w.write_bits(self.sequence, 16);
        w.write_bool(ack.is_some());
        if let Some(sequence) = ack {
            w.write_bits(sequence, 17);
            w.write_golomb(0, 1);
            w.write_bool(false);
        }
        frames(&mut w);
        w.write_bits(END, 2);
        w.write_bool(true);
        let len = w.finish().unwrap();
        self.bytes_sent += len as u64;
        net.server.handle_packet(net.now(), self.id, &buffer[..len])
    }

    /// Takes the server's packets and throws them away.
    pub fn discard(&self, net: &mut Network) {
        while net.server.poll_transmit(self.id, &mut [0; 1000]).is_some() {}
    }
}

fn head(w: &mut BitWriter<'_>, is_part: bool, delivery: u64, number: u64) {
    w.write_bits(BLOBS, 2);
    w.write_bool(is_part);
    w.write_bits(delivery, 3);
    if delivery == RELIABLE {
        w.write_bits(number & 0xFF_FFFF, 25);
    }
}

/// A frame of blobs with no bits.
pub fn empty_blobs(w: &mut BitWriter<'_>, delivery: u64, number: u64, kind: u64, count: usize) {
    head(w, false, delivery, number);
    for left in (0..count).rev() {
        w.write_bits(kind, 3);
        w.write_golomb(0, 7);
        w.write_bool(false);
        w.write_bool(left > 0);
    }
}

/// The first 16 bytes of a split file.
pub fn first_part(w: &mut BitWriter<'_>, delivery: u64, number: u64, size: u64) {
    head(w, true, delivery, number);
    if delivery != RELIABLE {
        w.write_bits(number & 0xFFFF, 16);
    }
    w.write_bits(index::<File>(), 3);
    w.write_golomb(size, 12);
    w.write_bool(false);
    w.write_golomb(0, 10);
    w.write_golomb(0, 6);
    w.write_bytes(&[0; 16]);
}
