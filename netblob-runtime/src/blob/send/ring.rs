//! The unreliable blobs of one queue. They keep no order, and the oldest make way.

use std::collections::VecDeque;
use std::time::Duration;

use super::entry::Entry;

#[derive(Default)]
pub(super) struct Ring {
    /// Oldest first, each with the time of its release.
    entries: VecDeque<(Option<Duration>, Entry)>,
}

impl Ring {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn push(&mut self, entry: Entry) {
        if self.entries.capacity() == 0 {
            self.entries.reserve_exact(1);
        }
        self.entries.push_back((None, entry));
    }

    /// Says whether there was anything to release.
    #[inline]
    pub(super) fn release(&mut self, now: Duration) -> bool {
        let unreleased = self.entries.iter_mut().rev().take_while(|(released, _)| released.is_none());
        unreleased.map(|(released, _)| *released = Some(now)).count() > 0
    }

    /// The oldest, if it has been released.
    #[inline]
    pub(super) fn next(&mut self) -> Option<&mut Entry> {
        self.entries.front_mut().filter(|(released, _)| released.is_some()).map(|(_, entry)| entry)
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        self.entries.pop_front().map(|(_, entry)| entry)
    }

    /// Takes out one that was released by `cutoff`. A blob whose first parts have left is allowed to finish.
    pub(super) fn pop_stale(&mut self, cutoff: Duration) -> Option<Entry> {
        let at = usize::from(self.entries.front()?.1.split.is_some());
        self.entries.get(at)?.0.filter(|&released| released <= cutoff)?;
        self.entries.remove(at).map(|(_, entry)| entry)
    }
}
