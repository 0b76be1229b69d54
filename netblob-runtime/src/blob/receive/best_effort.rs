//! The memory for ordered and unreliable blobs, and those of them that are in assembly. What finds no room is dropped.

use std::collections::VecDeque;
use std::time::Duration;

use super::assembly::Assembly;
use crate::blob::frame::{Head, Part};

/// How many are assembled at once. One more drops the oldest.
const MAX_ASSEMBLIES: usize = 32;

/// One is dropped when no part of it has come for this long.
const PART_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct BestEffort {
    capacity: usize,
    held: usize,
    /// By the time of their last part.
    assemblies: VecDeque<(Duration, Assembly)>,
    dropped: u64,
}

impl BestEffort {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, held: 0, assemblies: VecDeque::new(), dropped: 0 }
    }

    pub(super) fn dropped(&self) -> u64 {
        self.dropped
    }

    pub(super) fn count_dropped(&mut self) {
        self.dropped += 1;
    }

    /// Makes room at the expense of the oldest unfinished blobs. Says whether there is any.
    #[inline]
    pub(super) fn reserve(&mut self, cost: usize) -> bool {
        while self.held + cost > self.capacity {
            if !self.drop_oldest() {
                return false;
            }
        }
        self.held += cost;
        true
    }

    #[inline]
    pub(super) fn release(&mut self, cost: usize) {
        self.held -= cost;
    }

    /// Returns the blob if this part completes it.
    pub(super) fn add_part(&mut self, head: Head, part: &Part, bytes: &[u8], now: Duration) -> Option<Assembly> {
        let mut assembly = match self.assemblies.iter().rposition(|(_, assembly)| assembly.matches(head, part)) {
            Some(index) => self.assemblies.remove(index)?.1,
            None => {
                if self.assemblies.len() == MAX_ASSEMBLIES {
                    self.drop_oldest();
                }
                if !self.reserve(Assembly::cost(&part.outline)) {
                    self.dropped += u64::from(part.blocks.start == 0);
                    return None;
                }
                Assembly::new(head, part.outline)
            }
        };
        if assembly.add(part, bytes) {
            return Some(assembly);
        }
        self.assemblies.push_back((now, assembly));
        None
    }

    #[inline]
    pub(super) fn expire(&mut self, now: Duration) {
        while self.assemblies.front().is_some_and(|&(last_part, _)| now - last_part > PART_TIMEOUT) {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) -> bool {
        let Some((_, assembly)) = self.assemblies.pop_front() else { return false };
        self.release(Assembly::cost(assembly.outline()));
        self.dropped += 1;
        true
    }
}
