//! One class of waiting replicas: its order, and the batch that is being written.

use super::places::Places;
use super::spawns::SpawnOrder;
use super::updates::UpdateOrder;
use super::{Class, Rank};
use crate::replication::ids::ReplicaId;
use crate::tick::Tick;

/// A record is taken to have at least this many bits, and at first this many.
const FEWEST_BITS: usize = 16;
const FIRST_GUESS: usize = 64;

/// Why a replica is put in its order.
#[derive(Clone, Copy)]
pub(super) enum Cause {
    Changed,
    Lost,
    /// It waits already, and has become more important.
    Promoted,
}

enum Order {
    Spawns(SpawnOrder),
    Updates(UpdateOrder),
}

pub(super) struct Lane {
    class: Class,
    order: Order,
    /// In ascending order, which takes the fewest bits.
    batch: Vec<ReplicaId>,
    written: usize,
    /// A running mean of a record's bits.
    usual_bits: usize,
}

impl Lane {
    pub(super) fn new(class: Class) -> Self {
        let order = match class {
            Class::Spawns | Class::OwnedSpawns => Order::Spawns(SpawnOrder::default()),
            _ => Order::Updates(UpdateOrder::default()),
        };
        Self { class, order, batch: Vec::new(), written: 0, usual_bits: FIRST_GUESS }
    }

    #[inline]
    fn entries(&self) -> usize {
        match &self.order {
            Order::Spawns(order) => order.entries(),
            Order::Updates(order) => order.entries(),
        }
    }

    /// Some of them may no longer count.
    #[inline]
    pub(super) fn has_entries(&self) -> bool {
        self.entries() > 0
    }

    /// What is left of the batch.
    #[inline]
    pub(super) fn rest(&self) -> &[ReplicaId] {
        &self.batch[self.written..]
    }

    #[inline]
    pub(super) fn advance(&mut self, count: usize) {
        self.written += count;
    }

    /// Empties the batch, and lends its buffer to be filled.
    #[inline]
    pub(super) fn new_batch(&mut self) -> &mut Vec<ReplicaId> {
        self.written = 0;
        self.batch.clear();
        &mut self.batch
    }

    pub(super) fn usual_bits(&self) -> usize {
        self.usual_bits
    }

    /// Notes the bits that some records took, to judge by how many later ones will fit.
    #[inline]
    pub(super) fn on_written(&mut self, records: usize, bits: usize) {
        self.usual_bits = ((self.usual_bits * 3 + bits / records) / 4).max(FEWEST_BITS);
        if let Order::Spawns(order) = &mut self.order {
            order.on_written(bits);
        }
    }

    /// Due before replicas are added or selected. Returns how many it looked at again.
    #[inline]
    pub(super) fn advance_to(&mut self, tick: Tick) -> u64 {
        if let Order::Updates(order) = &mut self.order { order.advance_to(tick) as u64 } else { 0 }
    }

    pub(super) fn add(&mut self, id: ReplicaId, rank: &Rank, cause: Cause, spread: f32, places: &mut Places) {
        let last_key = places.key(id, self.class);
        let key = match &mut self.order {
            Order::Spawns(order) => order.push(id, rank),
            Order::Updates(order) => {
                let present = last_key.filter(|_| places.waiting().contains(id));
                let key = match (cause, present) {
                    (Cause::Changed, _) => order.key_for(rank, last_key, spread),
                    (Cause::Lost, _) => order.key_for_lost(rank),
                    // It keeps the time that it has waited. The key must differ, so that its old entry no longer counts.
                    (Cause::Promoted, Some(present)) => present.saturating_sub(1),
                    (Cause::Promoted, None) => order.key_for(rank, None, spread),
                };
                if present.is_some_and(|present| present <= key) {
                    return;
                }
                order.push(id, key, rank, matches!(cause, Cause::Lost));
                key
            }
        };
        places.set(id, self.class, key);
    }

    /// Makes a batch of the first in the order, to fill about this many bits.
    pub(super) fn select(&mut self, bits: usize, places: &mut Places) {
        let (class, count) = (self.class, bits.div_ceil(self.usual_bits).max(1));
        self.new_batch();
        match &mut self.order {
            Order::Spawns(order) => {
                let count = order.begin_batch(count);
                self.batch.extend(std::iter::from_fn(|| order.pop(class, places)).take(count));
            }
            Order::Updates(order) => self.batch.extend(std::iter::from_fn(|| order.pop(class, places)).take(count)),
        }
        self.batch.sort_unstable();
    }

    /// Keeps the entries that no longer count to about as many as those that do.
    pub(super) fn drop_stale(&mut self, places: &Places) {
        if self.entries() > 2 * places.len() + 64 {
            match &mut self.order {
                Order::Spawns(order) => order.drop_stale(self.class, places),
                Order::Updates(order) => order.drop_stale(self.class, places),
            }
        }
    }
}
