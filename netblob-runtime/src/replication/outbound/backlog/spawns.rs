//! The order of waiting spawns: the most important first, and among equals the newest.
//!
//! An old object that is still unsent is the likeliest to be gone before it arrives. But so that none starves, a quarter
//! of the bytes go to those that have waited longest.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::places::Places;
use super::{Class, Rank};
use crate::replication::ids::ReplicaId;
use crate::tick::Tick;

/// Priorities count as equal if their exponents and the first two bits of their mantissas are.
const PRIORITY_SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - 2;

/// For each bit that the oldest get, the others get this many.
const OTHERS_SHARE: i64 = 3;

#[derive(Default)]
pub(super) struct SpawnOrder {
    /// Priority, birth, and the key, which counts arrivals.
    by_rank: BinaryHeap<(u32, Tick, Reverse<u64>, ReplicaId)>,
    by_arrival: VecDeque<(u64, ReplicaId)>,
    arrivals: u64,
    /// The bits that the oldest are owed, times [`OTHERS_SHARE`].
    owed_to_oldest: i64,
    serving_oldest: bool,
}

impl SpawnOrder {
    /// With those that no longer count.
    pub(super) fn entries(&self) -> usize {
        self.by_rank.len().max(self.by_arrival.len())
    }

    /// Returns its key.
    pub(super) fn push(&mut self, id: ReplicaId, rank: &Rank) -> u64 {
        self.arrivals += 1;
        self.by_rank.push((rank.priority.to_bits() >> PRIORITY_SHIFT, rank.born, Reverse(self.arrivals), id));
        self.by_arrival.push_back((self.arrivals, id));
        self.arrivals
    }

    /// Chooses the end that the next batch comes from, and returns how many of `count` spawns that batch may have.
    pub(super) fn begin_batch(&mut self, count: usize) -> usize {
        self.serving_oldest = self.owed_to_oldest > 0;
        if self.serving_oldest { count.div_ceil(OTHERS_SHARE as usize) } else { count }
    }

    pub(super) fn on_written(&mut self, bits: usize) {
        self.owed_to_oldest += if self.serving_oldest { -OTHERS_SHARE * bits as i64 } else { bits as i64 };
    }

    pub(super) fn pop(&mut self, class: Class, places: &mut Places) -> Option<ReplicaId> {
        loop {
            let next = match self.serving_oldest {
                true => self.by_arrival.pop_front(),
                false => self.by_rank.pop().map(|(_, _, Reverse(key), id)| (key, id)),
            };
            // Each list has all that wait, so what is left in the other is stale.
            let Some((key, id)) = next else {
                self.by_rank.clear();
                self.by_arrival.clear();
                self.owed_to_oldest = 0;
                return None;
            };
            if places.take(id, class, key) {
                return Some(id);
            }
        }
    }

    pub(super) fn drop_stale(&mut self, class: Class, places: &Places) {
        self.by_rank.retain(|&(_, _, Reverse(key), id)| places.holds(id, class, key));
        self.by_arrival.retain(|&(key, id)| places.holds(id, class, key));
    }
}
