//! Changes that the game has made and no tick has published yet.

use std::ops::Range;

use netblob_core::internal::State;

use crate::replication::ids::Slot;

#[derive(Default)]
pub(super) struct Staged {
    pub(super) slot: Slot,
    pub(super) state: State,
    /// Fields that count as changed even if they are equal.
    pub(super) forced: Vec<Range<usize>>,
    pub(super) teleported: bool,
}

/// A list whose entries keep their buffers when it is emptied, so that a warm server allocates nothing for a change.
#[derive(Default)]
pub(super) struct Staging {
    entries: Vec<Staged>,
    len: usize,
}

impl Staging {
    #[inline]
    pub(super) fn entries(&self) -> &[Staged] {
        &self.entries[..self.len]
    }

    #[inline]
    pub(super) fn entries_mut(&mut self) -> &mut [Staged] {
        &mut self.entries[..self.len]
    }

    /// Adds an entry with whatever state its buffers hold, and returns its index.
    #[inline]
    pub(super) fn add(&mut self, slot: Slot) -> u32 {
        if self.len == self.entries.len() {
            self.entries.push(Staged::default());
        }
        self.entries[self.len].slot = slot;
        self.len += 1;
        self.len as u32 - 1
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len;
    }
}
