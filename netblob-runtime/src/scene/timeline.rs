//! The times of the server's recent ticks, which place a time among them.

use std::collections::VecDeque;

use crate::tick::{Clock, Moment, Tick};

/// Time alone keeps no more ticks than this, as a server's clock may stand still.
const MOST_TICKS: usize = 4096;

/// It only grows at its new end, so a later time never gets an earlier tick than one that was given before.
#[derive(Default)]
pub(super) struct Timeline {
    clocks: VecDeque<Clock>,
}

impl Timeline {
    pub(super) fn newest(&self) -> Clock {
        self.clocks.back().copied().unwrap_or_default()
    }

    pub(super) fn oldest(&self) -> Clock {
        self.clocks.front().copied().unwrap_or_default()
    }

    /// Adds a newer tick, and forgets what no time within `history_nanos` of it needs.
    pub(super) fn push(&mut self, clock: Clock, history_nanos: u64) {
        let nanos = clock.nanos.max(self.newest().nanos);
        self.clocks.push_back(Clock { nanos, ..clock });
        let has_expired = |clock: &Clock| nanos - clock.nanos >= history_nanos;
        while self.clocks.get(1).is_some_and(has_expired) || self.clocks.len() > MOST_TICKS {
            self.clocks.pop_front();
        }
    }

    /// Forgets every tick but the newest.
    pub(super) fn forget_past(&mut self) {
        self.clocks.drain(..self.clocks.len().saturating_sub(1));
    }

    /// The clocks on either side of the point from which `is_passed` no longer holds.
    fn around(&self, is_passed: impl Fn(&Clock) -> bool) -> (Clock, Clock) {
        let next = self.clocks.partition_point(is_passed);
        let get = |index| self.clocks.get(index).copied().unwrap_or(self.newest());
        (get(next.saturating_sub(1)), get(next))
    }

    pub(super) fn moment_of(&self, nanos: u64) -> Moment {
        let (before, after) = self.around(|clock| clock.nanos <= nanos);
        Moment::between(before, after, nanos)
    }

    pub(super) fn nanos_of(&self, tick: Tick) -> u64 {
        let (before, after) = self.around(|clock| clock.tick <= tick);
        before.nanos_towards(after, tick)
    }
}
