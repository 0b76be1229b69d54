//! The versions of one object that a client keeps, as baselines and for interpolation.

use std::collections::VecDeque;
use std::time::Duration;

use netblob_core::internal::State;

use crate::replication::format::record::Motion;
use crate::replication::format::view::View;
use crate::tick::{Clock, Tick};

/// Without word of a rest, a longer gap between two versions is not blended across in full.
const LONGEST_BLEND_NANOS: u64 = 2_000_000_000;

pub(crate) struct Version {
    pub(crate) clock: Clock,
    pub(crate) view: View,
    pub(crate) state: State,
    /// When the blend from the version before this one starts, in the server's nanoseconds.
    blend_from: u64,
}

/// Never empty.
pub(crate) struct Versions {
    newest: Version,
    older: VecDeque<Version>,
}

impl Versions {
    pub(crate) fn new(clock: Clock, view: View, state: State) -> Self {
        Self { newest: Version { clock, view, state, blend_from: clock.nanos }, older: VecDeque::new() }
    }

    #[inline]
    pub(crate) fn newest(&self) -> &Version {
        &self.newest
    }

    fn get(&self, index: usize) -> &Version {
        self.older.get(index).unwrap_or(&self.newest)
    }

    /// The state as of a baseline. If that version has been dropped, the oldest kept is equal in every field that the
    /// server can still send a difference for.
    #[inline]
    pub(crate) fn at(&self, tick: Tick) -> &State {
        if self.newest.clock.tick <= tick {
            return &self.newest.state;
        }
        &self.get(self.older.partition_point(|version| version.clock.tick <= tick).saturating_sub(1)).state
    }

    /// Adds a newer version.
    pub(crate) fn push(&mut self, clock: Clock, view: View, state: State, motion: Motion) {
        let previous = self.newest.clock;
        let (from, to) = (previous.nanos.min(clock.nanos), clock.nanos);
        let blend_from = match (motion.teleported, motion.rested) {
            _ if view != self.newest.view => to,
            (Some(tick), _) if tick > previous.tick => to,
            (_, Some(tick)) if tick > previous.tick => {
                let share = (tick.0 - previous.tick.0) as f64 / (clock.tick.0 - previous.tick.0) as f64;
                from + ((to - from) as f64 * share) as u64
            }
            _ => from.max(to.saturating_sub(LONGEST_BLEND_NANOS)),
        };
        self.older.push_back(std::mem::replace(&mut self.newest, Version { clock, view, state, blend_from }));
    }

    /// Drops the versions that had been replaced by `tick`, and returns one's buffers.
    #[inline]
    pub(crate) fn forget_until(&mut self, tick: Tick) -> Option<State> {
        let mut spare = None;
        while !self.older.is_empty() && self.get(1).clock.tick <= tick {
            spare = self.older.pop_front().map(|version| version.state);
        }
        spare
    }

    /// The version in force at a time, and the next one with how far the blend to it has come.
    pub(crate) fn sample(&self, time: Duration) -> (&Version, Option<(&Version, f32)>) {
        let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        if self.newest.clock.nanos <= nanos {
            return (&self.newest, None);
        }
        let next = self.older.partition_point(|version| version.clock.nanos <= nanos);
        let Some(current) = next.checked_sub(1) else { return (self.get(0), None) };
        let next = self.get(next);
        let progress = || (nanos - next.blend_from) as f64 / next.clock.nanos.saturating_sub(next.blend_from) as f64;
        (self.get(current), (nanos > next.blend_from).then(|| (next, progress().min(1.0) as f32)))
    }
}
