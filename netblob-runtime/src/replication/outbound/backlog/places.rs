//! Where each waiting replica stands in its class's order.
//!
//! An order never takes an entry out of its middle. It counts only while it agrees with the place noted here.

use super::Class;
use crate::replication::ids::ReplicaId;
use crate::replication::outbound::bits::ReplicaSet;

/// A class, and a number that only its order gives a meaning.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Place(u64);

impl Place {
    const CLASS_BITS: u32 = 3;

    fn new(class: Class, key: u64) -> Self {
        Self(key << Self::CLASS_BITS | class as u64)
    }
}

#[derive(Default)]
pub(super) struct Places {
    waiting: ReplicaSet,
    len: usize,
    /// A place stays after its replica has been sent. Empty as long as the connection has never had a backlog.
    places: Vec<Place>,
}

impl Places {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn waiting(&self) -> &ReplicaSet {
        &self.waiting
    }

    /// A replica's key, present or last, if it was in this class.
    pub(super) fn key(&self, id: ReplicaId, class: Class) -> Option<u64> {
        let place = *self.places.get(id.index())?;
        Some(place.0 >> Place::CLASS_BITS).filter(|&key| Place::new(class, key) == place)
    }

    pub(super) fn set(&mut self, id: ReplicaId, class: Class, key: u64) {
        self.places.resize(self.places.len().max(id.index() + 1), Place::default());
        self.places[id] = Place::new(class, key);
        self.len += usize::from(self.waiting.insert(id));
    }

    pub(super) fn holds(&self, id: ReplicaId, class: Class, key: u64) -> bool {
        self.waiting.contains(id) && self.places[id] == Place::new(class, key)
    }

    /// Ends a replica's wait if this is its place. Says whether it was.
    pub(super) fn take(&mut self, id: ReplicaId, class: Class, key: u64) -> bool {
        let holds = self.holds(id, class, key);
        if holds {
            self.remove(id);
        }
        holds
    }

    #[inline]
    pub(super) fn remove(&mut self, id: ReplicaId) {
        self.len -= usize::from(self.waiting.remove(id));
    }
}
