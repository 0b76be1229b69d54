//! The versions of one object that newer ones have replaced.
//!
//! With hundreds of moving objects, a frame is bound by the memory that it reads here. So a version is one short row of
//! words, next to those before and after it, and cells are stored only when they change.

use std::collections::VecDeque;

use netblob_core::internal::{Shared, State, StateRef};

use super::ring::Ring;
use super::transition::Transition;
use super::versions::Version;
use crate::replication::format::view::View;
use crate::tick::{Clock, Tick};

/// A row starts with the tick, the time, the view with the number of its cells, and the transition.
const HEAD_WORDS: usize = 5;

/// An object that has many versions gets room for this many changes of its cells at once, so that a rare burst of them
/// does not allocate long after the frames are warm.
const USUAL_CELL_CHANGES: usize = 8;

/// A field that took the value which it has in a version before that version's own tick.
struct Switch {
    version: Tick,
    handle: usize,
    at: Tick,
}

/// Oldest first.
pub(super) struct Replaced {
    rows: Ring<u64>,
    /// Numbered from `first_cells`. The number after the last stands for the newest version's.
    cells: Ring<Shared>,
    first_cells: u32,
    /// Only for scenes. In the order of their versions.
    switches: VecDeque<Switch>,
}

impl Replaced {
    pub(super) fn new(like: &State) -> Self {
        Self {
            rows: Ring::new(HEAD_WORDS + like.words.len()),
            cells: Ring::new(like.shared.len()),
            first_cells: 0,
            switches: VecDeque::new(),
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.rows.is_full()
    }

    #[inline(always)]
    fn row(&self, index: usize) -> (&[u64; HEAD_WORDS], &[u64]) {
        self.rows.row(index).split_first_chunk().expect("a row has a head")
    }

    #[inline(always)]
    pub(super) fn clock(&self, index: usize) -> Clock {
        let (&[tick, nanos, ..], _) = self.row(index);
        Clock { tick: Tick(tick), nanos }
    }

    /// The index in `cells` of a version's.
    #[inline(always)]
    fn cells_of(&self, index: usize) -> usize {
        ((self.row(index).0[2] >> 32) as u32).wrapping_sub(self.first_cells) as usize
    }

    #[inline(always)]
    pub(super) fn get<'a>(&'a self, index: usize, newest_cells: &'a [Shared]) -> Version<'a> {
        let ((&[_, _, view, blend, missed], words), clock) = (self.row(index), self.clock(index));
        let cells = self.cells_of(index);
        let shared = if cells < self.cells.len() { self.cells.row(cells) } else { newest_cells };
        let transition = Transition::from_words([blend, missed], clock.tick);
        Version { clock, view: View(view as u32), state: StateRef { words, shared }, transition }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, index: usize) {
        self.rows.prefetch(index);
    }

    /// Adds what has been the newest version.
    #[inline(always)]
    pub(super) fn push(&mut self, version: Version<'_>, cells_change: bool) {
        let Version { clock, view, state, transition } = version;
        if self.is_full() && self.len() > USUAL_CELL_CHANGES {
            self.cells.reserve(USUAL_CELL_CHANGES);
        }
        let cells = self.first_cells.wrapping_add(self.cells.len() as u32);
        let [blend, missed] = transition.to_words(clock.tick);
        let (head, words) = self.rows.push().split_at_mut(HEAD_WORDS);
        head.copy_from_slice(&[clock.tick.0, clock.nanos, u64::from(cells) << 32 | u64::from(view.0), blend, missed]);
        words.copy_from_slice(state.words);
        if cells_change {
            self.cells.push().clone_from_slice(state.shared);
        }
    }

    /// `next` is the tick of the version after it.
    #[inline(always)]
    pub(super) fn drop_oldest(&mut self, next: Tick) {
        self.rows.pop();
        if self.cells.len() > 0 && (self.len() == 0 || self.cells_of(0) > 0) {
            self.cells.pop().fill_with(Shared::default);
            self.first_cells = self.first_cells.wrapping_add(1);
        }
        while self.switches.pop_front_if(|switch| switch.version <= next).is_some() {}
    }

    /// Notes the fields of the newest `version` that took their values at earlier ticks.
    #[inline]
    pub(super) fn add_switches(&mut self, version: Tick, fields: impl Iterator<Item = (usize, Tick)>) {
        // The first comes with a loss, which may be long after the frames are warm.
        self.switches.reserve(1);
        fields.for_each(|(handle, at)| self.switches.push_back(Switch { version, handle, at }));
    }

    #[inline(always)]
    pub(super) fn has_switches(&self) -> bool {
        !self.switches.is_empty()
    }

    /// The fields that have the values of a later `version` by a tick.
    pub(super) fn switched(&self, version: Tick, tick: Tick) -> impl Iterator<Item = usize> {
        let first = self.switches.partition_point(|switch| switch.version < version);
        let of_version = self.switches.range(first..).take_while(move |switch| switch.version == version);
        of_version.filter(move |switch| switch.at <= tick).map(|switch| switch.handle)
    }
}
