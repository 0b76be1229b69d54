//! The roots that have come into a connection's view and that it has not taken on yet.
//!
//! A client that joins a large world takes on a bounded number in each tick, so no tick is long and a slow client holds
//! little.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::replication::ids::Slot;

/// The most important first, and of those the lowest slot. Priorities are positive, so their bits sort as they do.
type Heap = BinaryHeap<(u32, Reverse<Slot>)>;

#[derive(Default)]
pub(crate) struct Intake {
    /// A move of a viewpoint replaces only these.
    nearby: Heap,
    others: Heap,
    /// How many more may be taken on before the next tick.
    quota: usize,
}

impl Intake {
    pub(crate) fn set_nearby(&mut self, roots: impl Iterator<Item = (Slot, f32)>) {
        refill(&mut self.nearby, roots);
    }

    pub(crate) fn set_others(&mut self, roots: impl Iterator<Item = (Slot, f32)>) {
        refill(&mut self.others, roots);
    }

    pub(crate) fn set_quota(&mut self, roots: usize) {
        self.quota = roots;
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.nearby.len() + self.others.len()
    }

    /// The next root, while the quota lasts. It may have gone or been hidden since it was listed.
    pub(crate) fn next(&mut self) -> Option<Slot> {
        let quota = self.quota.checked_sub(1)?;
        let heap = if self.nearby.peek() > self.others.peek() { &mut self.nearby } else { &mut self.others };
        let (_, Reverse(root)) = heap.pop()?;
        if heap.is_empty() {
            heap.shrink_to(64);
        }
        self.quota = quota;
        Some(root)
    }
}

fn refill(heap: &mut Heap, roots: impl Iterator<Item = (Slot, f32)>) {
    let mut list = std::mem::take(heap).into_vec();
    list.clear();
    list.extend(roots.map(|(root, priority)| (priority.to_bits(), Reverse(root))));
    *heap = list.into();
}
