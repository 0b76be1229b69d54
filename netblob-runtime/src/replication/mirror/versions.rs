//! The versions of one object that a client keeps: as baselines, and to read it at a past moment.

use netblob_core::internal::{State, StateRef};
use prefetch_index::prefetch_index;

use super::replaced::Replaced;
use super::transition::Transition;
use crate::replication::format::view::View;
use crate::tick::{Clock, Moment, Tick};

/// Time alone keeps no more versions than this, as a server's clock may stand still.
const MOST_KEPT: usize = 4096;

/// A search takes this many single steps from its guess, before it bisects.
const STEPS_FROM_GUESS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Version<'a> {
    pub(crate) clock: Clock,
    pub(crate) view: View,
    pub(crate) state: StateRef<'a>,
    pub(super) transition: Transition,
}

/// Never empty. They are indexed from the oldest.
pub(crate) struct Versions {
    // These four are the newest version's.
    clock: Clock,
    view: View,
    state: State,
    transition: Transition,
    /// Most objects never change, and have none.
    replaced: Option<Box<Replaced>>,
    /// The nanoseconds between the last two, by which a search guesses.
    last_interval: u64,
    /// The versions from this tick on all have the same view.
    same_view_since: Tick,
}

impl Versions {
    pub(super) fn new(clock: Clock, view: View, state: State) -> Self {
        let transition = Transition::default();
        Self { clock, view, state, transition, replaced: None, last_interval: 0, same_view_since: clock.tick }
    }

    #[inline(always)]
    pub(crate) fn newest(&self) -> Version<'_> {
        Version { clock: self.clock, view: self.view, state: self.state.as_ref(), transition: self.transition }
    }

    #[inline(always)]
    pub(super) fn newest_index(&self) -> usize {
        self.replaced.as_ref().map_or(0, |replaced| replaced.len())
    }

    #[inline(always)]
    fn clock(&self, index: usize) -> Clock {
        match &self.replaced {
            Some(replaced) if index < replaced.len() => replaced.clock(index),
            _ => self.clock,
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Version<'_> {
        match &self.replaced {
            Some(replaced) if index < replaced.len() => replaced.get(index, &self.state.shared),
            _ => self.newest(),
        }
    }

    /// The newest version that `is_reached`, or else the oldest. It is quick if that lies about this many back.
    #[inline(always)]
    fn search(&self, versions_back: u64, is_reached: impl Fn(Clock) -> bool) -> usize {
        let Some(replaced) = self.replaced.as_ref().filter(|_| !is_reached(self.clock)) else {
            return self.newest_index();
        };
        let (mut low, mut high) = (0, replaced.len().saturating_sub(1));
        let (mut near, mut steps) = ((replaced.len() as u64).saturating_sub(versions_back) as usize, 0);
        while low < high {
            let probe = if steps < STEPS_FROM_GUESS { near.max(low + 1).min(high) } else { (low + high).div_ceil(2) };
            if is_reached(replaced.clock(probe)) {
                low = probe;
            } else {
                high = probe - 1;
            }
            (near, steps) = (probe, steps + 1);
        }
        low
    }

    /// The index of the newest version from a tick or before, or else of the oldest.
    #[inline(always)]
    pub(super) fn index_at(&self, tick: Tick) -> usize {
        self.search(self.clock.tick - tick, |clock| clock.tick <= tick)
    }

    /// The version in force at a tick. If that has been dropped, the oldest kept is equal in every field that the server
    /// can still send a difference for.
    #[inline(always)]
    pub(crate) fn at(&self, tick: Tick) -> Version<'_> {
        self.get(self.index_at(tick))
    }

    /// The moment of a time, by the clocks of the versions around it, and the index of the version in force then.
    #[inline]
    pub(super) fn locate(&self, nanos: u64) -> (Moment, usize) {
        let versions_back = self.clock.nanos.saturating_sub(nanos) / self.last_interval.max(1) + 1;
        let index = self.search(versions_back, |clock| clock.nanos <= nanos);
        let before = self.clock(index);
        let after = if nanos < before.nanos { before } else { self.clock(index + 1) };
        (Moment::between(before, after, nanos), index)
    }

    /// Whether a later version may have another view than the one of this tick.
    #[inline(always)]
    pub(super) fn view_changes_after(&self, version: Tick) -> bool {
        version < self.same_view_since
    }

    /// The fields that have the values of a later `version` by a tick.
    pub(super) fn switched(&self, version: Tick, tick: Tick) -> impl Iterator<Item = usize> {
        self.replaced.iter().flat_map(move |replaced| replaced.switched(version, tick))
    }

    #[inline(always)]
    pub(super) fn any_switched(&self, version: Tick, tick: Tick) -> bool {
        let any = |replaced: &Replaced| replaced.has_switches() && replaced.switched(version, tick).next().is_some();
        self.replaced.as_deref().is_some_and(any)
    }

    /// Asks for what an update from a `baseline` touches.
    #[inline(always)]
    pub(super) fn prefetch(&self, baseline: Option<Tick>) {
        prefetch_index(&self.state.words, 0);
        prefetch_index(&self.state.shared, 0);
        if let Some(replaced) = &self.replaced {
            let versions_back = baseline.map_or(0, |tick| self.clock.tick - tick);
            replaced.prefetch((replaced.len() as u64).saturating_sub(versions_back) as usize);
            replaced.prefetch(replaced.len());
        }
    }

    /// Adds a newer version, and may drop those that had been replaced by both the tick and the time of `expired`.
    /// `state` is left with buffers for another.
    #[inline]
    pub(super) fn push(&mut self, clock: Clock, view: View, state: &mut State, transition: Transition, expired: Clock) {
        let mut replaced = self.replaced.take().unwrap_or_else(|| Box::new(Replaced::new(state)));
        let cells_change = state.shared != self.state.shared;
        // Rows are dropped when their room is needed, as they then lie next to the new one. Cells may hold much memory.
        while replaced.len() > 0 && (replaced.is_full() || cells_change) {
            let next = if replaced.len() > 1 { replaced.clock(1) } else { self.clock };
            if next.tick > expired.tick || (next.nanos > expired.nanos && replaced.len() < MOST_KEPT) {
                break;
            }
            replaced.drop_oldest(next.tick);
        }
        replaced.push(self.newest(), cells_change);
        self.replaced = Some(replaced);
        if view != self.view {
            self.same_view_since = clock.tick;
        }
        self.last_interval = clock.nanos.saturating_sub(self.clock.nanos);
        (self.clock, self.view, self.transition) = (clock, view, transition);
        std::mem::swap(&mut self.state, state);
    }

    /// Notes the fields of the newest version that took their values at earlier ticks.
    #[inline]
    pub(super) fn add_switches(&mut self, fields: impl Iterator<Item = (usize, Tick)>) {
        if let Some(replaced) = &mut self.replaced {
            replaced.add_switches(self.clock.tick, fields);
        }
    }

    /// Hands over all versions, and keeps a copy of the newest.
    pub(super) fn take(&mut self) -> Self {
        let copy = Self::new(self.clock, self.view, self.state.clone());
        std::mem::replace(self, copy)
    }
}
