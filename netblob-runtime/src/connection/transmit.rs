//! A connection's share of writing a packet: hellos, farewells, and both ends of a data packet.

use super::{Connection, MAX_LEAD, MAX_PACKET, SEQUENCE_BITS, farewell};
use crate::packet::codes;
use crate::packet::exports::Exporter;
use crate::packet::section::Section;
use crate::packet::writer::{Allowance, Packet};
use crate::registry::Registry;
use crate::tick::Clock;

impl Connection {
    /// Writes a hello or a farewell, if one is due.
    #[inline]
    pub(crate) fn poll_control(&mut self, buffer: &mut [u8], registry: &Registry) -> Option<usize> {
        let len = match &self.closed {
            Some(reason) if self.farewells > 0 => {
                let packet = farewell::write(reason);
                buffer.get_mut(..packet.len())?.copy_from_slice(&packet);
                self.farewells -= 1;
                packet.len()
            }
            None if self.handshake.is_due(self.now) => self.handshake.write(buffer, self.now, registry)?,
            _ => return None,
        };
        self.count_sent(len);
        Some(len)
    }

    /// Whether a data packet may be written at all.
    #[inline]
    pub(crate) fn may_send(&self) -> bool {
        self.is_established() && (self.ping || self.flight.lead(self.next_sequence) < MAX_LEAD)
    }

    /// Whether a data packet is due even without content.
    #[inline]
    pub(crate) fn must_send(&self) -> bool {
        self.received.is_due() || self.ping
    }

    /// How much may be sent now, for a caller that has something to send in packets of this size.
    #[inline]
    pub(crate) fn request_allowance(&mut self, packet_size: usize) -> Allowance {
        let in_flight = self.flight.bytes_in_flight();
        let most = match self.probes {
            _ if !self.flight.has_room(self.next_sequence) => 0,
            Some(packets) => usize::from(packets) * packet_size,
            None => usize::MAX,
        };
        let Allowance { ordinary, urgent } = self.congestion.allowance(in_flight);
        if ordinary.min(most) == 0 {
            self.congestion.on_held_back(in_flight);
        }
        Allowance { ordinary: ordinary.min(most), urgent: urgent.min(most) }
    }

    /// Starts a data packet. Nothing counts until [`Connection::finish`].
    pub(crate) fn begin<'a>(&self, buffer: &'a mut [u8], names: &'a mut Exporter) -> Packet<'a> {
        let size = buffer.len().min(MAX_PACKET);
        let mut packet = Packet::new(&mut buffer[..size], names);
        packet.w.write_bool(true);
        codes::write_low(&mut packet.w, self.next_sequence, SEQUENCE_BITS);
        // An eighth of the packet at most.
        self.received.write(&mut packet.w, size);
        packet
    }

    /// Returns the packet's sequence number and length, unless it turned out to have no purpose.
    pub(crate) fn finish(&mut self, mut packet: Packet<'_>, clock: Clock) -> Option<(u64, usize)> {
        let has_content = packet.has_content();
        if !has_content && !self.must_send() {
            return None;
        }
        let wants_ack = has_content || self.ping;
        packet.begin_section(Section::End);
        packet.w.write_bool(wants_ack);
        let len = packet.w.finish().ok()?;
        let sequence = self.next_sequence;
        self.next_sequence += 1;
        self.received.on_sent();
        if wants_ack {
            self.flight.on_sent(sequence, self.now, clock, len, has_content);
            self.last_asked = self.now;
            self.ping = false;
            self.probes = self.probes.map(|left| left.saturating_sub(1));
        }
        self.congestion.on_sent(len, has_content);
        self.count_sent(len);
        Some((sequence, len))
    }

    fn count_sent(&mut self, len: usize) {
        self.stats.packets_sent += 1;
        self.stats.bytes_sent += len as u64;
    }
}
