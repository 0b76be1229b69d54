//! Which connections hold each root.

use prefetch_index::prefetch_index;

use crate::replication::ids::{PeerIndex, ReplicaId, Slot};

/// A connection that holds a root, and its number for it.
#[derive(Clone, Copy)]
pub(crate) struct Watcher {
    pub(crate) peer: PeerIndex,
    pub(crate) replica: ReplicaId,
}

const PER_CACHE_LINE: usize = 64 / size_of::<Watcher>();

#[derive(Default)]
pub(super) struct Watchers {
    /// Each in order of connection.
    by_root: Vec<Vec<Watcher>>,
}

impl Watchers {
    pub(super) fn make_room(&mut self, slots: usize) {
        self.by_root.resize_with(slots, Vec::new);
    }

    #[inline]
    pub(super) fn of(&self, root: Slot) -> &[Watcher] {
        &self.by_root[root]
    }

    #[inline]
    fn search(&self, root: Slot, peer: PeerIndex) -> Result<usize, usize> {
        self.of(root).binary_search_by_key(&peer, |watcher| watcher.peer)
    }

    #[inline]
    pub(super) fn find(&self, root: Slot, peer: PeerIndex) -> Option<ReplicaId> {
        self.search(root, peer).ok().map(|at| self.of(root)[at].replica)
    }

    pub(super) fn add(&mut self, root: Slot, watcher: Watcher) {
        let (Ok(at) | Err(at)) = self.search(root, watcher.peer);
        self.by_root[root].insert(at, watcher);
    }

    pub(super) fn remove(&mut self, root: Slot, peer: PeerIndex) {
        if let Ok(at) = self.search(root, peer) {
            self.by_root[root].remove(at);
        }
    }

    /// The lists are scattered over memory, so they are asked for ahead: first where one is, and then what it holds.
    #[inline]
    pub(super) fn prefetch(&self, soon: Slot, later: Slot) {
        prefetch_index(&self.by_root, later.index());
        self.of(soon).chunks(PER_CACHE_LINE).for_each(|line| prefetch_index(line, 0));
    }
}
