//! The roots that clients steer or predict.

use netblob_core::{Audience, ConnectionId, ObjectId};

use super::Replicator;
use crate::error::Error;
use crate::replication::format::view::View;
use crate::replication::handle::UpdateRate;
use crate::replication::ids::{PeerIndex, Slot};

impl Replicator {
    /// Gives a root the full update rate.
    pub(crate) fn publish_every_tick(&mut self, root: ObjectId) -> Result<(), Error> {
        match self.world.store.get(root)? {
            shadow if shadow.is_root() && shadow.rate == UpdateRate::EVERY_TICK => Ok(()),
            _ => self.set_update_rate(root, UpdateRate::EVERY_TICK),
        }
    }

    /// Whether a connection has not ended.
    pub(crate) fn is_viewer(&self, id: ConnectionId) -> bool {
        self.world.interest.has_viewer(id)
    }

    /// Whether a connection sees a root, and gets its exact fields.
    pub(crate) fn is_predictor(&self, peer: PeerIndex, root: ObjectId) -> bool {
        self.sees(peer, root)
            && self.world.interest.view(peer, Slot::of(root)).meets(View::audience(Audience::PREDICTORS))
    }

    /// Lists a root's predictors, unless this tick's update tells them all that there is to know: it has changed for
    /// everyone, and was not teleported within these `recent` ticks.
    pub(crate) fn predictors_to_notify(&self, root: ObjectId, recent: u64, out: &mut Vec<PeerIndex>) {
        let (store, tick) = (&self.world.store, self.world.clock.tick);
        let Some(shadow) = store.lookup(root) else { return };
        let has_jumped = shadow.teleported >= shadow.born && tick - shadow.teleported < recent;
        if has_jumped || !store.has_changed_since(shadow.root, tick - 1, View::ALWAYS, &self.world.registry) {
            let watchers = self.world.watchers.of(shadow.root).iter().map(|watcher| watcher.peer);
            out.extend(watchers.filter(|&peer| self.is_predictor(peer, root)));
        }
    }
}
