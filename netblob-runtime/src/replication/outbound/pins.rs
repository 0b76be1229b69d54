//! Baselines that outlive the history.
//!
//! A large update can take longer to arrive than the history lasts. Its states are kept here meanwhile, so that what
//! follows it is a difference, and not the whole object again.

use netblob_core::ObjectId;
use netblob_core::internal::State;

use super::replicas::Replicas;
use crate::map::Map;
use crate::replication::ids::{ReplicaId, Slot};
use crate::replication::world::store::Store;
use crate::tick::Tick;

struct Pin {
    tick: Tick,
    /// Sorted by ID. Their collections are shared with the store's, not copied.
    states: Vec<(ObjectId, State)>,
    /// No later update was sent before this tick. The client keeps a version for the history's length after it is
    /// replaced, so the pin is good for that long from here.
    newest_until: Tick,
}

#[derive(Default)]
pub(super) struct Pins {
    pins: Map<ReplicaId, Pin>,
}

impl Pins {
    /// Keeps the published states of a root and its subobjects.
    pub(super) fn pin(&mut self, id: ReplicaId, root: Slot, store: &Store) {
        let mut states: Vec<_> = store.published_family(root).map(|shadow| (shadow.id, shadow.state.clone())).collect();
        states.sort_unstable_by_key(|&(id, _)| id);
        self.pins.insert(id, Pin { tick: store.tick(), states, newest_until: store.tick() });
    }

    pub(super) fn unpin(&mut self, id: ReplicaId, up_to: Tick) {
        if self.pins.get(&id).is_some_and(|pin| pin.tick <= up_to) {
            self.pins.remove(&id);
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.pins.is_empty()
    }

    #[inline]
    pub(super) fn get(&self, id: ReplicaId, baseline: Option<Tick>) -> Option<&[(ObjectId, State)]> {
        if self.pins.is_empty() {
            return None;
        }
        self.pins.get(&id).filter(|pin| Some(pin.tick) == baseline).map(|pin| &pin.states[..])
    }

    /// Lets go of the pins that a newer baseline has replaced, or that the client may have dropped.
    #[inline]
    pub(super) fn tick(&mut self, replicas: &Replicas, store: &Store) {
        if self.pins.is_empty() {
            return;
        }
        self.pins.retain(|&id, pin| {
            let replica = replicas.get(id);
            if replica.sent == pin.tick {
                pin.newest_until = store.tick();
            }
            replica.acked <= pin.tick && store.tick().0 - pin.newest_until.0 < store.history().ticks()
        });
    }
}
