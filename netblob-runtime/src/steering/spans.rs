//! The time limits of input, in ticks of one length.

use std::time::Duration;

use crate::registry::Registry;
use crate::tick::{Clock, ServerTime, Tick, nanos};

const LATE: Duration = Duration::from_millis(250);
const KEPT: Duration = Duration::from_secs(1);
const AHEAD: Duration = Duration::from_secs(2);

/// Bounds the memory of a pawn, however short the ticks are.
const MOST_TICKS: u64 = 512;

#[derive(Clone, Copy)]
pub(crate) struct Spans {
    tick_nanos: u64,
    /// For how long a missed input is repeated, and a late press is still applied.
    pub(crate) late: u64,
    /// For how long the server keeps an input as a baseline.
    pub(crate) kept: u64,
    /// How far an input may be ahead of the server. A client runs no further ahead of the newest tick that it has had.
    pub(crate) ahead: u64,
}

impl Spans {
    /// `None` for a game without input.
    pub(crate) fn of_game(tick_length: Option<Duration>, registry: &Registry) -> Option<Self> {
        tick_length.filter(|_| !registry.inputs.is_empty()).map(Self::new)
    }

    fn new(tick_length: Duration) -> Self {
        let tick_nanos = nanos(tick_length).max(1);
        let ticks = |span, least| ((nanos(span) + tick_nanos / 2) / tick_nanos).clamp(least, MOST_TICKS);
        Self { tick_nanos, late: ticks(LATE, 1), kept: ticks(KEPT, 16), ahead: ticks(AHEAD, 8) }
    }

    pub(crate) fn tick_length(self) -> Duration {
        Duration::from_nanos(self.tick_nanos)
    }

    pub(crate) fn length_of(self, ticks: u64) -> Duration {
        Duration::from_nanos(ticks.saturating_mul(self.tick_nanos).min(Clock::MAX))
    }

    pub(crate) fn time_of(self, tick: Tick) -> ServerTime {
        ServerTime::new(self.length_of(tick.0))
    }

    /// The ticks that cover a span.
    pub(crate) fn ticks_in(self, span: Duration) -> u64 {
        nanos(span).div_ceil(self.tick_nanos)
    }
}
