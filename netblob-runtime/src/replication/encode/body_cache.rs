//! Encode once: bodies in tables that the writers of all threads fill and read without waiting for each other.
//!
//! Most differences fit their root's row of the [`DeltaCache`]. Any other body is hashed by its exact key, for one tick.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::body::{Body, Key};
use super::delta_cache::DeltaCache;
use crate::replication::format::view::View;
use crate::tick::Tick;

/// How many hashed places a key may take. If all hold other keys, its body is encoded again by whoever needs it.
const PROBES: usize = 8;

const FEWEST_HASHED: usize = 64;

/// Memory that no tick has needed for this many is given back. A join needs many times what play does.
const SHRINK_TICKS: u64 = 64;

type Place = OnceLock<(Key, Body)>;

pub(crate) struct BodyCache {
    pub(crate) deltas: DeltaCache,
    /// A power of two of them, sized anew in each tick, so that emptying them costs what the tick did.
    hashed: Vec<Place>,
    /// How many bodies were hashed in this tick, or found no place.
    hashed_count: AtomicUsize,
    /// The most places that a tick has had since memory was last given back.
    most_hashed: usize,
    tick: Tick,
    history: u16,
}

impl BodyCache {
    pub(crate) fn new(history: u16) -> Self {
        Self {
            deltas: DeltaCache::default(),
            hashed: Vec::new(),
            hashed_count: AtomicUsize::new(0),
            most_hashed: 0,
            tick: Tick::default(),
            history,
        }
    }

    /// Empties the hashed places, and sizes them for the `expected` bodies or as many as the last tick had.
    pub(crate) fn begin_tick(&mut self, tick: Tick, expected: usize) {
        self.tick = tick;
        let used = std::mem::take(self.hashed_count.get_mut());
        if used > 0 {
            self.hashed.clear();
        }
        self.hashed.resize_with((expected.max(used) * 2).next_power_of_two().max(FEWEST_HASHED), Place::new);
        self.most_hashed = self.most_hashed.max(self.hashed.len());
        if tick.0.is_multiple_of(SHRINK_TICKS) {
            let needed = std::mem::take(&mut self.most_hashed);
            if self.hashed.capacity() > 2 * needed {
                self.hashed.shrink_to(needed);
            }
        }
    }

    #[inline]
    pub(crate) fn find(&self, key: Key) -> Option<Cow<'_, Body>> {
        if let Some(acked) = key.baseline()
            && let Some(delta) = self.deltas.get(key.root, acked, key.view == View::COMMON, self.tick)
        {
            return Some(Cow::Owned(self.deltas.to_body(delta)));
        }
        if self.hashed_count.load(Relaxed) == 0 {
            return None;
        }
        self.probes(key).map_while(Place::get).find(|(found, _)| *found == key).map(|(_, body)| Cow::Borrowed(body))
    }

    /// Keeps a body for the other connections. Threads that encode it at once may each hash it, which does no harm.
    #[inline]
    pub(crate) fn keep(&self, key: Key, body: &Body) {
        if !self.deltas.put(key, body, self.tick, self.history) {
            self.hashed_count.fetch_add(1, Relaxed);
            self.probes(key).any(|place| place.get().is_none() && place.set((key, body.clone())).is_ok());
        }
    }

    fn probes(&self, key: Key) -> impl Iterator<Item = &Place> {
        let len = self.hashed.len();
        let mixed = key.root.index() as u64 ^ (key.acked.unwrap_or_default().0 << 24) ^ (u64::from(key.view.0) << 44);
        let start = (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 1 >> (63 - len.trailing_zeros())) as usize;
        (start..start + PROBES).map(move |at| &self.hashed[at & (len - 1)])
    }
}
