//! Encode once: the bodies that one connection has encoded, for all others that need the same.
//!
//! ```text
//! rows, by root              entries, in the order in which they were encoded
//! ┌─────────┬─────────┐      ┌───────┬───────┬───────┬───────┬╌╌╌╌╌╌╌┐
//! │ changes │ places ─┼─────>│ body  │ body  │ body  │ body  ╎ spare ╎
//! └─────────┴─────────┘      └───────┴───────┴───────┴───────┴╌╌╌╌╌╌╌┘
//! ```
//!
//! A body serves every baseline that lacks the same changes, and every view that agrees on the fields which changed. It
//! is found until its root changes again, so resends find it too. The writers of all threads add and read entries without
//! waiting for each other. If two encode a body at once, one of the entries goes unused.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use prefetch_index::prefetch_index;

use super::body::{Body, Key};
use crate::replication::format::view::View;
use crate::replication::ids::Slot;
use crate::tick::Tick;

/// A prime, so that baselines which are a power of two apart get different places.
const PLACES: usize = 11;

/// The most entries that a search passes. A body that lies further back is encoded again.
const LONGEST_SEARCH: usize = 16;

/// An entry is dropped after this many ticks, by which time most resends have been made.
const KEPT_TICKS: usize = 16;

const FEWEST_SPARE: usize = 64;

/// Memory that no tick has needed for this many is given back. A join needs many times what play does.
const SHRINK_TICKS: u64 = 32;

/// Entries are numbered from 1. Before the numbers could wrap, the cache starts afresh.
const LAST_NUMBER: u32 = u32::MAX / 2;

/// So that every game does that early, and no fault in it waits for days of play.
const FIRST_NUMBER: u32 = LAST_NUMBER - 256;

/// What is known of one root, in one cache line.
#[derive(Default)]
#[repr(align(64))]
struct Row {
    /// The last tick that changed something which its updates show, and the one before.
    changed: Tick,
    previous: Tick,
    /// Bit `n` says whether it changed `n` ticks before `previous`.
    earlier: u32,
    /// The newest entry of each list, or 0.
    places: [AtomicU32; PLACES],
}

impl Row {
    /// The tick that stands for all baselines with the same state: the root's last change up to `acked`, as far as that
    /// is known. That of a spawn is 0.
    #[inline(always)]
    fn class_of(&self, acked: Option<Tick>) -> Tick {
        match acked {
            None => Tick::default(),
            Some(acked) if acked >= self.changed => self.changed,
            Some(acked) if acked >= self.previous => self.previous,
            Some(Tick(acked)) => match u64::from(self.earlier) >> (self.previous.0 - acked).min(32) {
                0 => Tick(acked),
                changes => Tick(acked - u64::from(changes.trailing_zeros())),
            },
        }
    }

    #[inline(always)]
    fn place(&self, class: Tick) -> &AtomicU32 {
        &self.places[class.0 as u32 as usize % PLACES]
    }
}

struct Entry {
    class: Tick,
    /// The last tick at which the body is right.
    last_tick: Tick,
    view: View,
    unsettled: View,
    /// The entry that had its place before it.
    next: u32,
    body: Body,
}

/// Room for an entry. It is aligned so that a search reads two cache lines, and not three.
#[derive(Default)]
#[repr(align(64))]
struct Spare(OnceLock<Entry>);

pub(crate) struct BodyCache {
    /// By slot.
    rows: Vec<Row>,
    entries: VecDeque<Spare>,
    first_number: u32,
    /// The index of the next spare entry. It passes the end if this tick runs out of them.
    used: AtomicUsize,
    /// How many entries each of the last ticks filled, and all of those together.
    filled_by_tick: VecDeque<usize>,
    filled: usize,
    /// The most entries that a tick has needed since memory was last given back.
    most_needed: usize,
    tick: Tick,
    history: u64,
}

impl BodyCache {
    pub(crate) fn new(history: u16) -> Self {
        Self {
            rows: Vec::new(),
            entries: VecDeque::new(),
            first_number: FIRST_NUMBER,
            used: AtomicUsize::new(0),
            filled_by_tick: VecDeque::new(),
            filled: 0,
            most_needed: 0,
            tick: Tick::default(),
            history: history.into(),
        }
    }

    pub(crate) fn add(&mut self, slot: Slot, born: Tick) {
        self.rows.resize_with(self.rows.len().max(slot.index() + 1), Row::default);
        self.rows[slot] = Row { changed: born, previous: born, earlier: 1, ..Row::default() };
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, root: Slot) {
        prefetch_index(&self.rows, root.index());
    }

    /// Notes that something which a root's updates show has changed at `tick`.
    #[inline]
    pub(crate) fn on_change(&mut self, root: Slot, tick: Tick) {
        let row = &mut self.rows[root];
        if tick > row.changed {
            row.earlier = (u64::from(row.earlier) << (row.changed - row.previous).min(32)) as u32 | 1;
            row.previous = std::mem::replace(&mut row.changed, tick);
        }
        self.clear(root);
    }

    #[inline]
    pub(crate) fn clear(&mut self, root: Slot) {
        self.rows[root].places = Default::default();
    }

    /// Drops old entries, and makes room for the `expected` bodies or as many as the last tick had.
    pub(crate) fn begin_tick(&mut self, tick: Tick, expected: usize) {
        self.tick = tick;
        let wanted = *self.used.get_mut() - self.filled;
        let newly_filled = wanted.min(self.entries.len() - self.filled);
        self.filled += newly_filled;
        self.filled_by_tick.push_back(newly_filled);
        if self.filled_by_tick.len() > KEPT_TICKS {
            self.drop_oldest_tick();
        }
        if self.first_number > LAST_NUMBER {
            self.start_afresh();
        }
        *self.used.get_mut() = self.filled;
        self.make_room(self.filled + (2 * expected.max(wanted)).max(FEWEST_SPARE));
    }

    fn drop_oldest_tick(&mut self) {
        let count = self.filled_by_tick.pop_front().unwrap_or(0);
        self.entries.drain(..count);
        self.filled -= count;
        self.first_number += count as u32;
    }

    #[cold]
    fn start_afresh(&mut self) {
        while !self.filled_by_tick.is_empty() {
            self.drop_oldest_tick();
        }
        self.rows.iter_mut().for_each(|row| row.places = Default::default());
        self.first_number = 1;
    }

    fn make_room(&mut self, needed: usize) {
        if self.entries.len() < needed {
            self.entries.resize_with(needed, Spare::default);
        }
        self.most_needed = self.most_needed.max(needed);
        if self.tick.0.is_multiple_of(SHRINK_TICKS) {
            let most_needed = std::mem::take(&mut self.most_needed);
            if self.entries.capacity() > 4 * most_needed {
                self.entries.truncate(most_needed);
                self.entries.shrink_to_fit();
            }
        }
    }

    #[inline(always)]
    pub(crate) fn find(&self, key: Key) -> Option<&Body> {
        let row = &self.rows[key.root];
        let class = row.class_of(key.acked);
        let mut number = row.place(class).load(Relaxed);
        for _ in 0..LONGEST_SEARCH {
            let entry = self.entries.get(number.wrapping_sub(self.first_number) as usize)?.0.get()?;
            if entry.class == class && entry.unsettled == key.unsettled && entry.suits(key.view) {
                return (self.tick <= entry.last_tick).then_some(&entry.body);
            }
            number = entry.next;
        }
        None
    }

    #[inline]
    pub(crate) fn has_room(&self) -> bool {
        self.used.load(Relaxed) < self.entries.len()
    }

    /// Keeps a body for the other connections, or gives it back if this tick has no room for it.
    #[inline]
    pub(crate) fn keep(&self, key: Key, body: Body) -> Result<&Body, Body> {
        let index = self.used.fetch_add(1, Relaxed);
        let Some(spare) = self.entries.get(index) else { return Err(body) };
        let row = &self.rows[key.root];
        let class = row.class_of(key.acked);
        // The client drops a baseline when the history drops the first change after it.
        let first_change = if class >= row.previous { row.changed } else { class.next() };
        let is_lasting = !body.absolute && !body.is_dated;
        let last_tick = if is_lasting { self.tick.max(first_change + self.history - 1) } else { self.tick };
        let (place, Key { view, unsettled, .. }) = (row.place(class), key);
        let entry =
            spare.0.get_or_init(|| Entry { class, last_tick, view, unsettled, next: place.load(Relaxed), body });
        place.store(self.first_number + index as u32, Relaxed);
        Ok(&entry.body)
    }
}

impl Entry {
    #[inline(always)]
    fn suits(&self, view: View) -> bool {
        view == self.view || (!self.body.absolute && !view.flips(self.view).meets(self.body.conditions))
    }
}
