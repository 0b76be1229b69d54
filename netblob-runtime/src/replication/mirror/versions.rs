//! The versions of one object that a client keeps, as baselines and for interpolation.

use std::collections::VecDeque;
use std::time::Duration;

use netblob_core::internal::State;

use crate::replication::format::record::Motion;
use crate::replication::format::view::View;
use crate::tick::Clock;

/// Without word of a rest, a longer gap between two versions is not blended across in full.
const LONGEST_BLEND_MILLIS: f64 = 2000.0;

pub(in crate::replication) struct Version {
    pub(in crate::replication) clock: Clock,
    pub(in crate::replication) view: View,
    pub(in crate::replication) state: State,
    /// When the blend from the version before this one starts, in the server's milliseconds.
    blend_from: f64,
}

/// Never empty.
pub(in crate::replication) struct Timeline {
    newest: Version,
    older: VecDeque<Version>,
}

impl Timeline {
    pub(in crate::replication) fn new(clock: Clock, view: View, state: State) -> Self {
        Self { newest: Version { clock, view, state, blend_from: clock.millis as f64 }, older: VecDeque::new() }
    }

    #[inline]
    pub(in crate::replication) fn newest(&self) -> &Version {
        &self.newest
    }

    fn get(&self, index: usize) -> &Version {
        self.older.get(index).unwrap_or(&self.newest)
    }

    /// The state as of a baseline. If that version has been dropped, the oldest kept is equal in every field that the
    /// server can still send a difference for.
    #[inline]
    pub(in crate::replication) fn at(&self, tick: u64) -> &State {
        if self.newest.clock.tick <= tick {
            return &self.newest.state;
        }
        &self.get(self.older.partition_point(|version| version.clock.tick <= tick).saturating_sub(1)).state
    }

    /// Adds a newer version.
    pub(in crate::replication) fn push(&mut self, clock: Clock, view: View, state: State, motion: Motion) {
        let previous = self.newest.clock;
        let (from, to) = (previous.millis as f64, clock.millis as f64);
        let blend_from = match (motion.teleported, motion.rested) {
            _ if view != self.newest.view => to,
            (Some(tick), _) if tick > previous.tick => to,
            (_, Some(tick)) if tick > previous.tick => {
                from + (to - from) * (tick - previous.tick) as f64 / (clock.tick - previous.tick) as f64
            }
            _ => from.max(to - LONGEST_BLEND_MILLIS),
        };
        self.older.push_back(std::mem::replace(&mut self.newest, Version { clock, view, state, blend_from }));
    }

    /// Drops the versions that had been replaced by `tick`, and returns one's buffers.
    #[inline]
    pub(in crate::replication) fn forget_until(&mut self, tick: u64) -> Option<State> {
        let mut spare = None;
        while !self.older.is_empty() && self.get(1).clock.tick <= tick {
            spare = self.older.pop_front().map(|version| version.state);
        }
        spare
    }

    /// The version in force at a time, and the next one with how far the blend to it has come.
    pub(in crate::replication) fn sample(&self, time: Duration) -> (&Version, Option<(&Version, f32)>) {
        let millis = time.as_secs_f64() * 1000.0;
        if self.newest.clock.time() <= time {
            return (&self.newest, None);
        }
        let next = self.older.partition_point(|version| version.clock.time() <= time);
        let Some(current) = next.checked_sub(1) else { return (self.get(0), None) };
        let next = self.get(next);
        let progress = (millis - next.blend_from) / (next.clock.millis as f64 - next.blend_from);
        (self.get(current), (millis > next.blend_from).then_some((next, progress.min(1.0) as f32)))
    }
}
