//! One pawn's inputs by tick, and the rule for a tick that has none. Both ends use it, so they agree on every tick.

use std::collections::VecDeque;
use std::time::Duration;

use netblob_core::internal::{self, State};
use netblob_core::{ObjectId, Replicated};

use super::spans::Spans;
use super::value::Input;
use crate::error::Error;
use crate::registry::InputKind;
use crate::tick::{ServerTime, Tick, nanos};

/// How far an input's view lies before its tick, in eighths of a millisecond. Zero stands for no view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lag(pub(super) u32);

impl Lag {
    const UNIT_NANOS: u64 = 125_000;

    /// A little over two minutes.
    pub(super) const MAX: u32 = 1 << 20;

    pub(super) fn new(tick: Tick, view: Option<ServerTime>, spans: Spans) -> Self {
        let units = |view| (nanos(spans.time_of(tick) - view) + Self::UNIT_NANOS / 2) / Self::UNIT_NANOS;
        Self(view.map_or(0, |view| units(view).clamp(1, Self::MAX.into()) as u32))
    }

    /// No view is later than the tick before its input, which is the newest that anyone can have seen.
    pub(super) fn view(self, tick: Tick, spans: Spans) -> ServerTime {
        let lag = Duration::from_nanos(u64::from(self.0) * Self::UNIT_NANOS);
        spans.time_of(tick) - lag.max(spans.tick_length())
    }
}

#[derive(Default)]
pub(super) struct Entry {
    pub(super) tick: Tick,
    pub(super) lag: Lag,
    pub(super) state: State,
    /// On the server: how many ticks before its own it arrived.
    pub(super) early: u64,
}

impl Entry {
    pub(super) fn to_input<I: Replicated>(
        &self,
        pawn: ObjectId,
        kind: &InputKind,
        spans: Spans,
    ) -> Result<Input<I>, Error> {
        let value = internal::restore(&self.state, &kind.all_fields)?;
        let view = self.lag.view(self.tick, spans);
        Ok(Input { value, pawn, tick: self.tick, view, missed: false, view_was_limited: false })
    }
}

/// Sorted by tick. Forgotten entries are used again, so a warm log allocates nothing.
#[derive(Default)]
pub(super) struct Log {
    entries: VecDeque<Entry>,
    spare: Vec<Entry>,
}

impl Log {
    fn search(&self, tick: Tick) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&tick, |entry| entry.tick)
    }

    pub(super) fn get(&self, tick: Tick) -> Option<&Entry> {
        self.search(tick).ok().map(|at| &self.entries[at])
    }

    pub(super) fn newest(&self) -> Option<Tick> {
        self.entries.back().map(|entry| entry.tick)
    }

    pub(super) fn after(&self, tick: Tick) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.range(self.entries.partition_point(|entry| entry.tick <= tick)..)
    }

    /// Adds a copy of an input. The first for a tick stands.
    pub(super) fn insert(&mut self, tick: Tick, lag: Lag, state: &State) -> Option<&mut Entry> {
        let at = self.search(tick).err()?;
        let mut entry = self.spare.pop().unwrap_or_default();
        (entry.tick, entry.lag) = (tick, lag);
        entry.state.clone_from(state);
        Some(self.entries.insert_mut(at, entry))
    }

    /// The newest stays, as the client may name it as a baseline however old it is.
    pub(super) fn forget_before(&mut self, tick: Tick) {
        while self.entries.len() > 1
            && let Some(entry) = self.entries.pop_front_if(|entry| entry.tick < tick)
        {
            self.spare.push(entry);
        }
    }

    /// A tick's own input, or what stands in for it.
    pub(super) fn input_at<I: Replicated>(
        &self,
        pawn: ObjectId,
        tick: Tick,
        kind: &InputKind,
        spans: Spans,
    ) -> Result<Input<I>, Error> {
        let before = match self.search(tick) {
            Ok(at) => return self.entries[at].to_input(pawn, kind, spans),
            Err(after) => after.checked_sub(1).map(|at| &self.entries[at]),
        };
        let repeated = before.filter(|entry| tick - entry.tick <= spans.late);
        let mut value = internal::restore(repeated.map_or(&kind.idle, |entry| &entry.state), &kind.all_fields)?;
        internal::overwrite(&mut value, &kind.idle, &kind.all_fields, &kind.presses)?;
        let view = repeated.map_or(Lag::default(), |entry| entry.lag).view(tick, spans);
        Ok(Input { value, pawn, tick, view, missed: true, view_was_limited: false })
    }

    /// How early the input that a tick uses arrived.
    pub(super) fn earliness_at(&self, tick: Tick) -> u64 {
        let at = self.entries.partition_point(|entry| entry.tick <= tick);
        at.checked_sub(1).map_or(0, |at| self.entries[at].early)
    }
}
