//! One end of a connection: handshake, sequence numbers, acknowledgements, loss, timers and budget. It knows no payload.
//!
//! ```text
//! packet = hello | farewell | data
//! data   = 1 sequence:16 option(ack) payload wants_ack:1
//! ```

mod acks;
mod farewell;
mod flight;
mod handshake;
mod overhear;
mod pacer;
mod rtt;

use std::time::Duration;

use netblob_core::BitReader;

pub(crate) use crate::packet::journal::Journal;
pub(crate) use crate::packet::writer::Packet;
pub(crate) use flight::{Fate, Outcome};

use crate::config::{Budget, Config, Side};
use crate::error::{DisconnectReason, PacketError, Violation};
use crate::packet::codes::{self, Parsed};
use crate::registry::Registry;
use crate::stats::Stats;
use crate::tick::Clock;

const SEQUENCE_BITS: u32 = 16;

/// Just below a wrap of the wire's bits, so that every game and every test crosses one early.
const FIRST_SEQUENCE: u64 = (2 << SEQUENCE_BITS) - 200;

/// How many packets may be in flight, and how far back a receiver tells a late packet from a duplicate.
pub(crate) const WINDOW: u64 = 1024;

/// This far past the newest acknowledged packet, only keep-alives are sent. The peer could not place a number that had
/// run on for much longer.
const MAX_LEAD: u64 = acks::MAX_JUMP / 4;

/// The largest packet that is written or read.
const MAX_PACKET: usize = 65_535;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

/// After this long without an acknowledgement, and three loss timers, one packet a tick probes the link.
const PROBE_AFTER: Duration = Duration::from_millis(500);

/// A farewell is not acknowledged, so it is repeated.
const FAREWELLS: u8 = 4;

/// A data packet whose header has been read. Nothing counts until [`Connection::accept`].
pub(crate) struct Incoming<'a> {
    pub(crate) r: BitReader<'a>,
    pub(crate) sequence: u64,
    /// No later packet has arrived.
    pub(crate) is_newest: bool,
    len: usize,
}

pub(crate) struct Connection {
    handshake: handshake::Handshake,
    received: acks::Received,
    ack: acks::Ack,
    flight: flight::Flight,
    pacer: pacer::Pacer,
    next_sequence: u64,
    timeout: Duration,
    keep_alive: Duration,
    now: Duration,
    last_tick: Duration,
    ticked: bool,
    last_heard: Duration,
    /// When a packet last asked for an acknowledgement.
    last_asked: Duration,
    /// The next packet must ask for one even if there is nothing to say.
    ping: bool,
    /// How many more packets may carry content in this tick, while the link seems dead.
    probes: Option<u8>,
    closed: Option<DisconnectReason>,
    farewells: u8,
    pub(crate) stats: Stats,
}

impl Connection {
    pub(crate) fn new(side: Side, config: &Config, now: Duration) -> Self {
        Self {
            handshake: handshake::Handshake::new(side),
            received: acks::Received::new(),
            ack: acks::Ack::default(),
            flight: flight::Flight::default(),
            pacer: pacer::Pacer::new(config.budget, now),
            next_sequence: FIRST_SEQUENCE,
            timeout: config.timeout,
            keep_alive: KEEP_ALIVE.min(config.timeout / 8),
            now,
            last_tick: now,
            ticked: false,
            last_heard: now,
            last_asked: now,
            ping: true,
            probes: None,
            closed: None,
            farewells: 0,
            stats: Stats::default(),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// The peer's history setting, once the handshake is complete.
    #[inline]
    pub(crate) fn peer_history(&self) -> Option<u16> {
        self.handshake.peer_history
    }

    #[inline]
    pub(crate) fn is_established(&self) -> bool {
        self.handshake.is_complete() && self.closed.is_none()
    }

    #[inline]
    pub(crate) fn closed(&self) -> Option<&DisconnectReason> {
        self.closed.as_ref()
    }

    pub(crate) fn has_farewells(&self) -> bool {
        self.farewells > 0
    }

    /// Ends the connection and tells the peer. The first reason stands.
    pub(crate) fn close(&mut self, reason: DisconnectReason) {
        if self.closed.is_none() {
            (self.closed, self.farewells) = (Some(reason), FAREWELLS);
        }
    }

    /// Ends the connection if there is a reason to. A violation is passed on instead, so that its packet is refused.
    pub(crate) fn end_on(&mut self, outcome: Result<(), DisconnectReason>) -> Result<(), Violation> {
        match outcome {
            Err(DisconnectReason::Violation(violation)) => return Err(violation),
            Err(reason) => self.close(reason),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Ends the connection with no way left to tell the peer. The first reason stands.
    pub(crate) fn sever(&mut self, reason: DisconnectReason, registry: &Registry) {
        self.close(self.handshake.mismatch(registry).unwrap_or(reason));
        self.farewells = 0;
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        self.pacer.set_budget(budget);
    }

    pub(crate) fn stats(&self) -> Stats {
        Stats { round_trip: self.flight.round_trip.measured(), budget: self.pacer.current(), ..self.stats.clone() }
    }

    /// Runs the timers. Losses become outcomes.
    pub(crate) fn tick(&mut self, now: Duration, registry: &Registry) {
        self.now = self.now.max(now);
        let now = self.now;
        let unanswered = self.flight.unanswered_since.map_or(Duration::ZERO, |since| now - since);
        let lead = self.flight.lead(self.next_sequence);
        if now - self.last_heard > self.timeout {
            self.close(self.handshake.mismatch(registry).unwrap_or(DisconnectReason::TimedOut));
        } else if unanswered > self.timeout && now - self.last_heard < self.timeout / 2 || lead + 1 >= acks::MAX_JUMP {
            self.close(DisconnectReason::Unacknowledged);
        }
        self.flight.detect_losses(now);
        let seems_dead = unanswered > PROBE_AFTER && unanswered > self.flight.round_trip.lost_after() * 3;
        self.probes = seems_dead.then_some(1);
        // Unanswered pings come faster, so that a lossy link is not taken for a dead one.
        let retry = !unanswered.is_zero() && lead < 2 * MAX_LEAD && unanswered > self.flight.round_trip.lost_after();
        self.ping |= now - self.last_asked >= if retry { self.keep_alive / 8 } else { self.keep_alive };
        self.pacer.tick(now, now - self.last_tick, self.flight.round_trip.measured());
        (self.last_tick, self.ticked) = (now, true);
    }

    /// A game that forgets to tick would look connected and send nothing, so that ends the connection with its own reason.
    #[inline]
    pub(crate) fn expect_ticks(&mut self, now: Duration) {
        if !self.ticked && now.saturating_sub(self.last_tick) > self.timeout {
            self.close(DisconnectReason::NotTicked);
        }
    }

    /// The next packet whose fate has become known.
    #[inline]
    pub(crate) fn poll_outcome(&mut self) -> Option<Outcome> {
        let outcome = self.flight.outcomes.pop_front()?;
        self.pacer.on_fate(outcome.fate);
        match outcome.fate {
            Fate::Lost => self.stats.packets_lost += 1,
            Fate::Late => self.stats.packets_lost -= 1,
            Fate::Delivered => {}
        }
        Some(outcome)
    }

    /// No packet before this one will have another outcome.
    #[inline]
    pub(crate) fn oldest_tracked(&self) -> u64 {
        self.flight.oldest().unwrap_or(self.next_sequence)
    }

    /// Handles a hello or a farewell, or reads the header of a data packet that is worth reading.
    pub(crate) fn open<'a>(
        &mut self,
        now: Duration,
        packet: &'a [u8],
        registry: &Registry,
        config: &Config,
    ) -> Parsed<Option<Incoming<'a>>> {
        self.now = self.now.max(now);
        if self.closed.is_some() {
            return Ok(self.ignore());
        }
        match packet {
            [] => return Err(PacketError::Malformed("it is empty")),
            _ if packet.len() > MAX_PACKET => return Err(PacketError::Malformed("it has more than 65,535 bytes")),
            [first, ..] if first & 1 == 1 => return self.open_data(packet),
            [handshake::HELLO, rest @ ..] => {
                if let Some(reason) = self.handshake.read(BitReader::new(rest), registry, config)? {
                    self.close(reason);
                }
                // A hello that leads nowhere does not hold the connection open.
                if self.handshake.is_complete() {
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

    fn open_data<'a>(&mut self, packet: &'a [u8]) -> Parsed<Option<Incoming<'a>>> {
        let mut r = BitReader::new(packet);
        r.read_bool()?;
        let sequence = codes::read_near(&mut r, self.received.next(), SEQUENCE_BITS)?;
        if !self.handshake.is_complete() || !self.received.is_new(sequence) {
            return Ok(self.ignore());
        }
        self.ack.read(&mut r, self.next_sequence)?;
        Ok(Some(Incoming { r, sequence, is_newest: sequence >= self.received.next(), len: packet.len() }))
    }

    /// Counts a packet that is left unread and unacknowledged.
    fn ignore<T>(&mut self) -> Option<T> {
        self.stats.packets_ignored += 1;
        None
    }

    /// Reads the end of a packet whose payload has been parsed, and takes the packet in. Acknowledgements become outcomes.
    pub(crate) fn accept(&mut self, mut incoming: Incoming<'_>) -> Parsed<()> {
        let wants_ack = incoming.r.read_bool()?;
        incoming.r.finish()?;
        // A late packet's acknowledgements have been repeated since, and are too old to place with certainty.
        if incoming.is_newest {
            if self.ack.ranges.iter().any(|range| range.start < FIRST_SEQUENCE || range.end > self.next_sequence) {
                return Err(Violation::AckedUnsent.into());
            }
            self.flight.on_ack(&self.ack, self.now);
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

    fn count_received(&mut self, len: usize) {
        self.stats.packets_received += 1;
        self.stats.bytes_received += len as u64;
    }

    /// Writes a hello or a farewell, if one is due.
    #[inline]
    pub(crate) fn poll_control(&mut self, buffer: &mut [u8], registry: &Registry, config: &Config) -> Option<usize> {
        let len = match &self.closed {
            Some(reason) if self.farewells > 0 => {
                let packet = farewell::write(reason);
                buffer.get_mut(..packet.len())?.copy_from_slice(&packet);
                self.farewells -= 1;
                packet.len()
            }
            None if self.handshake.is_due(self.now) => self.handshake.write(buffer, self.now, registry, config)?,
            _ => return None,
        };
        Some(self.count_sent(len))
    }

    /// Whether a data packet may be written at all.
    #[inline]
    pub(crate) fn may_send(&self) -> bool {
        self.is_established() && (self.ping || self.flight.lead(self.next_sequence) < MAX_LEAD)
    }

    /// The bytes of content that may be sent now.
    #[inline]
    pub(crate) fn allowance(&mut self, urgent: bool) -> usize {
        let open = self.probes != Some(0) && self.flight.has_room(self.next_sequence);
        if open { self.pacer.allowance(urgent) } else { 0 }
    }

    /// Whether a data packet is due even without content.
    #[inline]
    pub(crate) fn must_send(&self) -> bool {
        self.received.is_due() || self.ping
    }

    /// Starts a data packet. Nothing counts until [`Connection::finish`].
    pub(crate) fn begin<'a>(&self, buffer: &'a mut [u8], allowance: usize) -> Packet<'a> {
        let size = buffer.len().min(MAX_PACKET);
        let mut packet = Packet::new(&mut buffer[..size], allowance, self.probes.is_some());
        packet.w.write_bool(true);
        codes::write_low(&mut packet.w, self.next_sequence, SEQUENCE_BITS);
        // An eighth of the packet at most.
        self.received.write(&mut packet.w, size);
        packet
    }

    /// Returns the packet's sequence number and length, unless it turned out to have no purpose.
    pub(crate) fn finish(&mut self, mut packet: Packet<'_>, clock: Clock) -> Option<(u64, usize)> {
        if !packet.has_content && !self.must_send() {
            return None;
        }
        let (has_content, wants_ack) = (packet.has_content, packet.has_content || self.ping);
        packet.w.write_bool(wants_ack);
        let len = packet.w.finish().ok()?;
        let sequence = self.next_sequence;
        self.next_sequence += 1;
        self.received.on_sent();
        if wants_ack {
            self.flight.on_sent(sequence, self.now, clock);
            (self.last_asked, self.ping) = (self.now, false);
            self.probes = self.probes.map(|left| left.saturating_sub(1));
        }
        self.pacer.spend(len, has_content);
        Some((sequence, self.count_sent(len)))
    }

    fn count_sent(&mut self, len: usize) -> usize {
        self.stats.packets_sent += 1;
        self.stats.bytes_sent += len as u64;
        len
    }
}
