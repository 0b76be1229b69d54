//! One end of a connection: handshake, sequence numbers, acknowledgements, loss, timers and congestion. It knows nothing
//! of what a data packet's sections hold.

mod acks;
mod congestion;
mod farewell;
mod flight;
mod handshake;
mod receive;
mod rtt;
mod transmit;

use std::time::Duration;

pub(crate) use flight::Outcome;
pub(crate) use handshake::{Capabilities, Terms};
pub(crate) use receive::{Incoming, describe_control};

use crate::config::{Budget, Config, Side};
use crate::error::DisconnectReason;
use crate::load::Limit;
use crate::packet::journal::Fate;
use crate::registry::Registry;
use crate::stats::Stats;
use crate::tick::Clock;

const SEQUENCE_BITS: u32 = 16;

/// Just below a wrap of the wire's bits, so that every game and every test crosses one early.
const FIRST_SEQUENCE: u64 = (2 << SEQUENCE_BITS) - 200;

/// How many packets may be in flight, and how far back a receiver tells a late packet from a duplicate.
pub(crate) const WINDOW: u64 = 1024;

/// This far past the newest acknowledged packet, only pings are sent. The peer could not place a number that had run on
/// for much longer.
const MAX_LEAD: u64 = acks::MAX_JUMP / 4;

/// The largest packet that is written or read.
pub(crate) const MAX_PACKET: usize = 65_535;

const KEEP_ALIVE: Duration = Duration::from_secs(1);

/// While the window is closed, pings ask this often whether the link is back.
const CLOSED_WINDOW_PING: Duration = Duration::from_millis(50);

/// After this long without an acknowledgement, and three loss timers, one packet a tick probes the link.
const PROBE_AFTER: Duration = Duration::from_millis(500);

/// A link that stalls again and again can hold back acknowledgements for longer than the timeout, but not this many.
const MOST_TIMEOUTS_UNANSWERED: u32 = 3;

/// A farewell is not acknowledged, so it is repeated.
const FAREWELLS: u8 = 4;

pub(crate) struct Connection {
    handshake: handshake::Handshake,
    received: acks::Received,
    /// The acknowledgement in the packet being read.
    ack: acks::Ack,
    flight: flight::Flight,
    congestion: congestion::Congestion,
    next_sequence: u64,
    timeout: Duration,
    /// The longest pause between two packets that ask for an acknowledgement.
    keep_alive: Duration,
    now: Duration,
    last_tick: Duration,
    has_ticked: bool,
    last_heard: Duration,
    /// For how long the peer has been heard steadily without acknowledging anything.
    heard_unanswered: Duration,
    /// When a packet last asked for an acknowledgement.
    last_asked: Duration,
    /// The next packet must ask for one even if there is nothing to say.
    ping: bool,
    /// How many more packets may carry content in this tick, while the link seems dead.
    probes: Option<u8>,
    closed: Option<DisconnectReason>,
    farewells: u8,
    /// It only listens to one side of another connection, for the traffic tools, so it believes any acknowledgement.
    is_listener: bool,
    stats: Stats,
}

impl Connection {
    pub(crate) fn new(side: Side, config: &Config, registry: &Registry, now: Duration) -> Self {
        Self {
            handshake: handshake::Handshake::new(side, config, registry),
            received: acks::Received::new(),
            ack: acks::Ack::default(),
            flight: flight::Flight::default(),
            congestion: congestion::Congestion::new(config.budget, now),
            next_sequence: FIRST_SEQUENCE,
            timeout: config.timeout,
            keep_alive: KEEP_ALIVE.min(config.timeout / 8),
            now,
            last_tick: now,
            has_ticked: false,
            last_heard: now,
            heard_unanswered: Duration::ZERO,
            last_asked: now,
            ping: true,
            probes: None,
            closed: None,
            farewells: 0,
            is_listener: false,
            stats: Stats::default(),
        }
    }

    pub(crate) fn only_listen(&mut self) {
        self.is_listener = true;
    }

    #[inline]
    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// The peer's terms, once the handshake is complete.
    #[inline]
    pub(crate) fn terms(&self) -> Option<&Terms> {
        self.handshake.agreed()
    }

    #[inline]
    pub(crate) fn both_have(&self, wanted: Capabilities) -> bool {
        self.handshake.both_have(wanted)
    }

    /// Sets the clock that the server's hello gives.
    #[inline]
    pub(crate) fn set_clock(&mut self, clock: Clock) {
        self.handshake.set_clock(clock);
    }

    #[inline]
    pub(crate) fn is_established(&self) -> bool {
        self.terms().is_some() && self.closed.is_none()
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
            self.closed = Some(reason);
            self.farewells = FAREWELLS;
        }
    }

    /// Ends the connection with no way left to tell the peer. The first reason stands.
    pub(crate) fn sever(&mut self, reason: DisconnectReason, registry: &Registry) {
        self.close(self.handshake.mismatch(registry).unwrap_or(reason));
        self.farewells = 0;
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        self.congestion.set_budget(budget);
    }

    /// A guess until it has been measured.
    pub(crate) fn round_trip(&self) -> Duration {
        self.flight.round_trip().get()
    }

    pub(crate) fn measured_round_trip(&self) -> Option<Duration> {
        self.flight.round_trip().measured()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// A shorter one counts from now, as the peer has been keeping to the longer.
    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        if timeout < self.timeout {
            self.last_heard = self.now;
        }
        self.timeout = timeout;
        self.keep_alive = self.keep_alive.min(timeout / 8);
    }

    /// Makes a packet due that asks for an acknowledgement, even if it has no content. A peer that has many to
    /// answer already gets the usual pings instead, so that a long pause does not use up the numbers.
    pub(crate) fn request_packet(&mut self) {
        self.ping |= self.flight.lead(self.next_sequence) < WINDOW;
    }

    /// Whether the last tick could send all that it had.
    pub(crate) fn has_room_to_spare(&self) -> bool {
        self.is_established() && self.congestion.last_limit() == Limit::Nothing
    }

    pub(crate) fn stats(&self) -> Stats {
        let mut load = self.congestion.load();
        // Even if all that there is fits in the probes.
        if self.probes.is_some() {
            load.limit = Limit::Link;
        }
        Stats {
            round_trip: self.flight.round_trip().measured(),
            budget: self.congestion.current_budget(),
            load,
            ..self.stats.clone()
        }
    }

    /// Runs the timers. Losses become outcomes.
    pub(crate) fn tick(&mut self, now: Duration, registry: &Registry) {
        self.now = self.now.max(now);
        let now = self.now;
        let silence = self.flight.silence(now);
        self.check_timeouts(silence, registry);

        self.flight.detect_losses(now);
        if self.congestion.is_on() {
            self.flight.count_passed(|sent_at, lost| self.congestion.on_passed(sent_at, lost));
        }
        self.flight.forget_settled(now);
        self.congestion.tick(now, now - self.last_tick, self.flight.round_trip(), self.flight.bytes_in_flight());

        let seems_dead = silence > PROBE_AFTER && silence > self.flight.round_trip().lost_after() * 3;
        self.probes = seems_dead.then_some(1);
        self.ping |= now - self.last_asked >= self.ping_interval(silence);
        self.last_tick = now;
        self.has_ticked = true;
    }

    fn check_timeouts(&mut self, silence: Duration, registry: &Registry) {
        let unheard = self.now - self.last_heard;
        let is_unanswered_but_heard = !silence.is_zero() && unheard < self.keep_alive * 2;
        self.heard_unanswered = match is_unanswered_but_heard {
            true => (self.heard_unanswered + (self.now - self.last_tick)).min(silence),
            false => Duration::ZERO,
        };
        let is_one_way = silence > self.timeout
            && (self.heard_unanswered > self.timeout
                || silence > self.timeout.saturating_mul(MOST_TIMEOUTS_UNANSWERED));
        let numbers_run_out = self.flight.lead(self.next_sequence) + 1 >= acks::MAX_JUMP;
        if unheard > self.timeout {
            self.close(self.handshake.mismatch(registry).unwrap_or(DisconnectReason::TimedOut));
        } else if is_one_way || numbers_run_out {
            self.close(DisconnectReason::Unacknowledged);
        }
    }

    /// Unanswered pings come faster, so that a lossy link is not taken for a dead one, and its return is seen at once.
    fn ping_interval(&self, silence: Duration) -> Duration {
        let keep_alive = self.keep_alive;
        if self.flight.lead(self.next_sequence) >= 2 * MAX_LEAD {
            keep_alive
        } else if !silence.is_zero() && self.heard_unanswered > self.timeout / 4 {
            // The way back works, so a single packet that gets through saves the connection.
            Duration::ZERO
        } else if self.congestion.window_is_closed(self.flight.bytes_in_flight()) {
            CLOSED_WINDOW_PING.min(keep_alive)
        } else if !silence.is_zero() && silence > self.flight.round_trip().lost_after() {
            keep_alive / 8
        } else {
            keep_alive
        }
    }

    /// A game that forgets to tick would look connected and send nothing, so that ends the connection with its own reason.
    #[inline]
    pub(crate) fn expect_ticks(&mut self, now: Duration) {
        if !self.has_ticked && now.saturating_sub(self.last_tick) > self.timeout {
            self.close(DisconnectReason::NotTicked);
        }
    }

    /// The newest of the outcomes yet to be polled that tell of an arrival.
    #[inline]
    pub(crate) fn newest_delivered(&self) -> Option<Outcome> {
        self.flight.newest_delivered()
    }

    /// The next packet whose fate has become known.
    #[inline]
    pub(crate) fn poll_outcome(&mut self) -> Option<Outcome> {
        let outcome = self.flight.poll_outcome()?;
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
}
