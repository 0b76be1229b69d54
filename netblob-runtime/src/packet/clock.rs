//! How the server's tick and time are spelled.

use std::time::Duration;

use netblob_core::{BitReader, BitWriter};

use super::codes::{self, Parsed};
use crate::config::Config;
use crate::tick::{Clock, Tick, nanos};

/// The low bits of the tick in a short clock.
const TICK_BITS: u32 = 6;

const LONGEST_TICK_NANOS: u64 = 1 << 36;

/// How finely times travel. The server chooses, and says so in its hello.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TimeCode {
    #[default]
    Millis,
    /// Thirty-seconds of a millisecond, which keep blended motion even at 240 ticks a second.
    Fine,
    /// Every tick has this many nanoseconds, so no time travels.
    FixedTicks(u64),
}

impl TimeCode {
    /// Only blending needs fine times.
    pub(crate) fn choose(config: &Config, is_blended: bool) -> Self {
        let measured = if is_blended { Self::Fine } else { Self::Millis };
        config.tick_length.map_or(measured, |length| Self::FixedTicks(nanos(length)))
    }

    pub(crate) fn tick_length(self) -> Option<Duration> {
        if let Self::FixedTicks(nanos) = self { Some(Duration::from_nanos(nanos)) } else { None }
    }

    fn sends_times(self) -> bool {
        !matches!(self, Self::FixedTicks(_))
    }

    fn unit_nanos(self) -> u64 {
        match self {
            Self::Millis => 1_000_000,
            Self::Fine => 31_250,
            Self::FixedTicks(nanos) => nanos,
        }
    }

    /// The low bits of the time in a short clock: a little over a second.
    fn short_bits(self) -> u32 {
        match self {
            Self::Millis => 10,
            Self::Fine => 15,
            Self::FixedTicks(_) => TICK_BITS,
        }
    }

    fn units(self, clock: Clock) -> u64 {
        clock.nanos / self.unit_nanos()
    }

    fn of_units(self, tick: u64, units: u64) -> Clock {
        let units = if self.sends_times() { units } else { tick };
        Clock { tick: Tick(tick), nanos: units.saturating_mul(self.unit_nanos()).min(Clock::MAX) }
    }

    /// The clock of a tick, rounded to what clients will read.
    pub(crate) fn clock(self, tick: Tick, time: Duration) -> Clock {
        self.of_units(tick.0, nanos(time) / self.unit_nanos())
    }

    pub(crate) fn write(self, w: &mut BitWriter<'_>) {
        w.write_bool(self.sends_times());
        match self {
            Self::FixedTicks(nanos) => w.write_golomb(nanos - 1, 24),
            _ => w.write_bool(self == Self::Fine),
        }
    }

    pub(crate) fn read(r: &mut BitReader<'_>) -> Parsed<Self> {
        if !r.read_bool()? {
            return Ok(Self::FixedTicks(codes::read_at_most(r, 24, LONGEST_TICK_NANOS, "a tick is too long")? + 1));
        }
        Ok(if r.read_bool()? { Self::Fine } else { Self::Millis })
    }

    pub(crate) fn write_full(self, w: &mut BitWriter<'_>, clock: Clock) {
        w.write_golomb(clock.tick.0, 12);
        if self.sends_times() {
            w.write_golomb(self.units(clock), 16);
        }
    }

    pub(crate) fn read_full(self, r: &mut BitReader<'_>) -> Parsed<Clock> {
        let tick = codes::read_at_most(r, 12, Clock::MAX, "the tick is too large")?;
        let units =
            if self.sends_times() { codes::read_at_most(r, 16, Clock::MAX, "the time is too large")? } else { 0 };
        Ok(self.of_units(tick, units))
    }

    /// Writes only the low bits if they count up from a clock that the client has acknowledged.
    pub(crate) fn write_current(self, w: &mut BitWriter<'_>, clock: Clock, acked: Option<Clock>) {
        let is_short = acked.is_some_and(|acked| {
            clock.tick.0 - acked.tick.0 < 1 << TICK_BITS
                && clock.nanos - acked.nanos < self.unit_nanos() << self.short_bits()
        });
        w.write_bool(is_short);
        if is_short {
            codes::write_low(w, clock.tick.0, TICK_BITS);
            if self.sends_times() {
                codes::write_low(w, self.units(clock), self.short_bits());
            }
        } else {
            self.write_full(w, clock);
        }
    }

    /// Any packet since the acknowledged one serves as the `floor`. Without one, a short clock cannot be read.
    pub(crate) fn read_current(self, r: &mut BitReader<'_>, floor: Option<Clock>) -> Parsed<Option<Clock>> {
        if !r.read_bool()? {
            return self.read_full(r).map(Some);
        }
        let Some(floor) = floor else { return Ok(None) };
        let tick = codes::read_from(r, floor.tick.0, TICK_BITS)?;
        let units = if self.sends_times() { codes::read_from(r, self.units(floor), self.short_bits())? } else { 0 };
        Ok(Some(self.of_units(tick, units)))
    }

    /// Writes a clock by how far it lies before `later`.
    pub(crate) fn write_earlier(self, w: &mut BitWriter<'_>, clock: Clock, later: Clock) {
        w.write_golomb(later.tick.0 - clock.tick.0, 0);
        if clock.tick != later.tick && self.sends_times() {
            w.write_golomb(self.units(later) - self.units(clock), self.short_bits() - 5);
        }
    }

    pub(crate) fn read_earlier(self, r: &mut BitReader<'_>, later: Clock) -> Parsed<Clock> {
        const TOO_EARLY: &str = "a clock lies before the server's start";
        let ticks = codes::read_at_most(r, 0, later.tick.0, TOO_EARLY)?;
        if ticks == 0 || !self.sends_times() {
            return Ok(self.of_units(later.tick.0 - ticks, self.units(later)));
        }
        let units = codes::read_at_most(r, self.short_bits() - 5, self.units(later), TOO_EARLY)?;
        Ok(self.of_units(later.tick.0 - ticks, self.units(later) - units))
    }
}
