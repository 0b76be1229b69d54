//! A connection's share of reading a packet: hellos, farewells, and both ends of a data packet.

use std::time::Duration;

use netblob_core::BitReader;

use super::{Connection, FIRST_SEQUENCE, MAX_PACKET, SEQUENCE_BITS, farewell, handshake};
use crate::error::{DisconnectReason, PacketError, Violation};
use crate::packet::codes::{self, Parsed};
use crate::packet::trail::{Step, Trail};
use crate::registry::Registry;

/// A data packet whose header has been read. Nothing counts until [`Connection::accept`].
pub(crate) struct Incoming<'a> {
    pub(crate) r: BitReader<'a>,
    pub(crate) sequence: u64,
    /// No later packet has arrived.
    is_newest: bool,
    len: usize,
}

impl Connection {
    /// Handles a hello or a farewell, or reads the header of a data packet that is worth reading.
    pub(crate) fn open<'a>(
        &mut self,
        now: Duration,
        packet: &'a [u8],
        registry: &Registry,
        trail: &mut Trail,
    ) -> Parsed<Option<Incoming<'a>>> {
        self.now = self.now.max(now);
        if self.closed.is_some() {
            self.count_ignored();
            return Ok(None);
        }
        match packet {
            [] => return Err(PacketError::Malformed("it is empty")),
            _ if packet.len() > MAX_PACKET => return Err(PacketError::Malformed("it has more than 65,535 bytes")),
            [first, ..] if first & 1 == 1 => return self.open_data(packet, trail),
            [handshake::HELLO, rest @ ..] => {
                if let Some(reason) = self.handshake.read(BitReader::new(rest), registry)? {
                    self.close(reason);
                }
                // A hello that leads nowhere does not hold the connection open.
                if self.terms().is_some() {
                    self.last_heard = self.now;
                }
            }
            [farewell::FAREWELL, ..] => {
                let reason = farewell::read(packet)?;
                self.closed = self.handshake.mismatch(registry).or(Some(reason));
            }
            _ => return Err(PacketError::Malformed("it is not a netblob packet")),
        }
        self.count_received(packet.len());
        Ok(None)
    }

    fn open_data<'a>(&mut self, packet: &'a [u8], trail: &mut Trail) -> Parsed<Option<Incoming<'a>>> {
        let mut r = BitReader::new(packet);
        r.read_bool()?;
        let sequence = codes::read_near(&mut r, self.received.next(), SEQUENCE_BITS)?;
        if self.terms().is_none() || !self.received.is_new(sequence) {
            self.count_ignored();
            return Ok(None);
        }
        trail.mark(&r, || Step::Sequence(sequence));
        self.ack.read(&mut r, self.next_sequence)?;
        trail.mark(&r, || Step::Ack(self.ack.ranges.clone()));
        if let Some(newest) = self.ack.ranges.first().filter(|_| self.is_listener) {
            self.next_sequence = self.next_sequence.max(newest.end);
        }
        Ok(Some(Incoming { r, sequence, is_newest: sequence >= self.received.next(), len: packet.len() }))
    }

    /// Reads the end of a packet whose sections have been parsed, and takes the packet in. Acknowledgements become
    /// outcomes.
    pub(crate) fn accept(&mut self, mut incoming: Incoming<'_>) -> Parsed<()> {
        let wants_ack = incoming.r.read_bool()?;
        incoming.r.finish()?;
        // A late packet's acknowledgements have been repeated since, and are too old to place with certainty.
        if incoming.is_newest {
            if self.ack.ranges.iter().any(|range| range.start < FIRST_SEQUENCE || range.end > self.next_sequence) {
                return Err(Violation::AckedUnsent.into());
            }
            if let Some(acknowledged) = self.flight.on_ack(&self.ack, self.now) {
                self.congestion.on_ack(&acknowledged, self.now);
            }
        }
        self.handshake.on_data();
        self.received.insert(incoming.sequence, wants_ack);
        self.last_heard = self.now;
        self.count_received(incoming.len);
        Ok(())
    }

    /// Counts a packet's error, and ends the connection if it is a violation.
    pub(crate) fn refuse(&mut self, error: &PacketError) {
        self.stats.packets_refused += 1;
        if let PacketError::Violation(violation) = error {
            self.close(DisconnectReason::Violation(*violation));
        }
    }

    /// Counts a packet that is left unread and unacknowledged.
    pub(crate) fn count_ignored(&mut self) {
        self.stats.packets_ignored += 1;
    }

    fn count_received(&mut self, len: usize) {
        self.stats.packets_received += 1;
        self.stats.bytes_received += len as u64;
    }
}

/// What a packet says, if it is a sound hello or farewell.
pub(crate) fn describe_control(packet: &[u8]) -> Option<String> {
    match packet {
        [handshake::HELLO, handshake::VERSION, rest @ ..] => handshake::describe(rest).ok(),
        [handshake::HELLO, version, ..] => Some(format!("hello of version {version}")),
        [farewell::FAREWELL, ..] => Some(format!("farewell: {}", farewell::read(packet).ok()?)),
        _ => None,
    }
}
