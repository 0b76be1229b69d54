//! The order of waiting updates: stride scheduling.
//!
//! Each replica is due one stride ahead on a virtual clock, and a stride is shorter the higher its priority. So a
//! priority of 3 is sent three times as often, nothing starves, and a replica costs nothing while it waits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::places::Places;
use super::{Class, Rank};
use crate::replication::ids::ReplicaId;

/// The stride of priority 1. Priorities count as no higher than this number, and no lower than its inverse.
const UNIT: f32 = (1 << 16) as f32;

/// The clock is set back before it could overflow a place.
const LAST_KEY: u64 = 1 << 60;

#[derive(Default)]
pub(super) struct UpdateOrder {
    heap: BinaryHeap<Reverse<(u64, ReplicaId)>>,
    /// The key of the last replica that was sent.
    now: u64,
}

impl UpdateOrder {
    /// With those that no longer count.
    pub(super) fn entries(&self) -> usize {
        self.heap.len()
    }

    /// `spread`, from 0 to 1, keeps replicas that begin to wait together from all coming due together for ever after.
    pub(super) fn key_for(&self, rank: &Rank, last_key: Option<u64>, spread: f32) -> u64 {
        let stride = (UNIT / rank.priority).clamp(1.0, UNIT * UNIT);
        match last_key.filter(|&key| rank.was_just_sent && key <= self.now) {
            // Counting from its own last key keeps the shares exact, though many are sent at once.
            Some(key) => (key + stride as u64).max(self.now.saturating_sub(2 * stride as u64)),
            None => self.now + (stride * (1.0 + spread) / 2.0) as u64,
        }
    }

    /// The key of a replica whose update was lost: the one that it had.
    pub(super) fn key_for_lost(&self, last_key: Option<u64>) -> u64 {
        last_key.map_or(self.now, |key| key.min(self.now))
    }

    pub(super) fn push(&mut self, id: ReplicaId, key: u64) {
        self.heap.push(Reverse((key, id)));
    }

    pub(super) fn pop(&mut self, class: Class, places: &mut Places) -> Option<ReplicaId> {
        loop {
            let Reverse((key, id)) = self.heap.pop()?;
            if places.take(id, class, key) {
                self.now = self.now.max(key);
                if self.now > LAST_KEY {
                    self.set_back(class, places);
                }
                return Some(id);
            }
        }
    }

    pub(super) fn drop_stale(&mut self, class: Class, places: &Places) {
        self.heap.retain(|&Reverse((key, id))| places.holds(id, class, key));
    }

    #[cold]
    fn set_back(&mut self, class: Class, places: &mut Places) {
        self.drop_stale(class, places);
        let origin = std::mem::take(&mut self.now);
        for Reverse((key, id)) in std::mem::take(&mut self.heap) {
            places.set(id, class, key.saturating_sub(origin));
            self.push(id, key.saturating_sub(origin));
        }
    }
}
