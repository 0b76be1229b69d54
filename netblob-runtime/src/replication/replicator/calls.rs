//! The game's calls on objects: each is checked, and passed to the store or to the settings.

use std::ops::Range;

use netblob_core::internal::{self, State};
use netblob_core::{Audience, ConnectionId, NetTypeId, ObjectId, Replicated};

use super::Replicator;
use crate::error::Error;
use crate::replication::format::view::View;
use crate::replication::handle::{Group, Owner, Relevancy, UpdateRate, Viewers};
use crate::replication::ids::{PeerIndex, Slot};
use crate::replication::interest::Parent;
use crate::replication::interest::grid::Point;
use crate::replication::published::Published;
use crate::replication::world::store::{Change, Fields};
use crate::tick::Tick;

impl Replicator {
    pub(crate) fn spawn<T: Replicated>(&mut self, value: &T, parent: Option<ObjectId>) -> Result<ObjectId, Error> {
        let root = parent.map(|parent| self.world.store.get(parent).map(|shadow| shadow.root)).transpose()?;
        root.inspect(|&root| self.before_change(root));
        let Published { watchers, store, interest, registry, cache, .. } = &mut self.world;
        let id = store.insert(value, root, registry)?;
        watchers.make_room(store.slots());
        cache.add(Slot::of(id), store.tick().next());
        match root {
            Some(root) => self.changes.push(Change { root, conditions: View::ALWAYS }),
            None => interest.add_root(id),
        }
        Ok(id)
    }

    pub(crate) fn despawn(&mut self, id: ObjectId) -> Result<(), Error> {
        let (slot, root) = (Slot::of(id), self.world.store.get(id)?.root);
        self.before_change(slot);
        if slot == root {
            self.world.interest.remove_root(root);
        } else {
            self.world.interest.remove_member(id, root);
            self.world.store.show_last_change(slot, &self.world.registry);
        }
        self.world.store.kill(slot);
        self.dying.push(slot);
        Ok(())
    }

    /// Prepares for an attachment to a connection that [sees](Self::sees) its target. Returns the first tick whose state
    /// has the target, unless the client has acknowledged it.
    pub(crate) fn address(&mut self, peer: PeerIndex, target: ObjectId) -> Option<Tick> {
        let store = &mut self.world.store;
        let (root, born) = (store[Slot::of(target)].root, store[Slot::of(target)].born);
        // The attachment follows the state that was set before it, whatever the update rate.
        if store.address(Slot::of(target)) && store.flush(root) {
            self.schedule.add_out_of_turn(root);
        }
        let replica = self.world.watchers.find(root, peer).unwrap_or_else(|| {
            // Its viewpoints may move on before the tick, to where no cell leads back to this root.
            self.world.interest.queue_pair(root, peer);
            self.watch(root, peer)
        });
        let needed = self.outbounds[peer].tick_needed_for(replica, born, &self.world);
        if needed > Some(self.world.clock.tick) {
            self.unshown.insert((root, peer));
        }
        needed
    }

    /// Keeps a change from connections that an object was addressed to, and then hidden from, in this tick.
    #[inline]
    fn before_change(&mut self, slot: Slot) {
        if !self.unshown.is_empty() {
            self.guard_unshown(self.world.store[slot].root);
        }
    }

    fn guard_unshown(&mut self, root: Slot) {
        let id = self.world.store[root].id;
        for &(_, peer) in self.unshown.range((root, PeerIndex::new(0))..).take_while(|(other, _)| *other == root) {
            let is_hidden = !self.sees(peer, id);
            self.outbounds[peer].before_change(id, is_hidden, &self.world);
        }
    }

    pub(crate) fn kind(&self, id: ObjectId) -> Result<NetTypeId, Error> {
        Ok(self.world.registry.objects[self.world.store.get(id)?.kind].id)
    }

    /// Checks that an object exists and is a `T`.
    #[inline]
    pub(crate) fn check<T: Replicated>(&self, object: ObjectId) -> Result<(), Error> {
        let matches = self.world.registry.objects[self.world.store.get(object)?.kind].is::<T>();
        if matches { Ok(()) } else { Err(Error::WrongType { object, expected: std::any::type_name::<T>() }) }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ObjectId> {
        let store = &self.world.store;
        (0..store.slots())
            .map(|slot| &store[Slot::new(slot)])
            .filter(|shadow| shadow.is_alive())
            .map(|shadow| shadow.id)
    }

    pub(crate) fn read<T: Replicated>(&self, id: ObjectId) -> Result<T, Error> {
        self.check::<T>(id)?;
        Ok(internal::restore(self.latest(id).1, &|_| true)?)
    }

    // These three take a checked ID.

    #[inline]
    pub(crate) fn capture<T: Replicated>(&mut self, id: ObjectId, value: &T, fields: Fields<'_>) -> Result<(), Error> {
        self.before_change(Slot::of(id));
        self.world.store.capture(Slot::of(id), value, fields)
    }

    pub(crate) fn force(&mut self, id: ObjectId, handles: Range<usize>) {
        self.before_change(Slot::of(id));
        self.world.store.force(Slot::of(id), handles);
    }

    pub(crate) fn latest(&self, id: ObjectId) -> (usize, &State) {
        let shadow = &self.world.store[Slot::of(id)];
        (shadow.kind, self.world.store.latest(shadow))
    }

    pub(crate) fn teleport(&mut self, id: ObjectId) -> Result<(), Error> {
        self.world.store.get(id)?;
        self.before_change(Slot::of(id));
        self.world.store.teleport(Slot::of(id));
        Ok(())
    }

    pub(crate) fn field_count(&self, id: ObjectId) -> Result<usize, Error> {
        Ok(self.world.store.get(id)?.touches.len())
    }

    pub(crate) fn root_of(&self, id: ObjectId) -> Result<ObjectId, Error> {
        Ok(self.world.store[self.world.store.get(id)?.root].id)
    }

    #[inline]
    fn root_slot(&self, id: ObjectId) -> Result<Slot, Error> {
        if self.world.store.get(id)?.is_root() { Ok(Slot::of(id)) } else { Err(Error::Subobject(id)) }
    }

    pub(crate) fn set_owner(&mut self, id: ObjectId, owner: Owner) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let (connection, parent) = match owner {
            Owner::Nobody => (None, None),
            Owner::Connection(connection) => (Some(connection), None),
            Owner::Object(object) => (None, Some(Parent { object, root: self.world.store.get(object)?.root })),
        };
        if parent.is_some_and(|parent| self.world.interest.is_above(root, parent.root)) {
            return Err(Error::OwnerCycle(id));
        }
        self.before_change(root);
        self.world.interest.set_owner(root, connection, parent);
        Ok(())
    }

    pub(crate) fn owner(&self, root: ObjectId) -> Option<ConnectionId> {
        self.world.interest.owner(Slot::of(root))
    }

    pub(crate) fn set_relevancy(&mut self, id: ObjectId, relevancy: Relevancy) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_relevancy(root, relevancy))
    }

    pub(crate) fn set_override(
        &mut self,
        id: ObjectId,
        connection: ConnectionId,
        shown: Option<bool>,
    ) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_override(root, connection, shown))
    }

    pub(crate) fn set_audience(&mut self, id: ObjectId, audience: Audience, viewers: Viewers) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        self.before_change(root);
        self.world.interest.set_audience(root, audience, viewers);
        Ok(())
    }

    #[inline]
    pub(crate) fn set_position(&mut self, id: ObjectId, point: Point) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_position(root, point))
    }

    pub(crate) fn set_priority(&mut self, id: ObjectId, priority: f32) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        if priority > self.world.interest.set_priority(root, priority) {
            self.world
                .watchers
                .of(root)
                .iter()
                .for_each(|watcher| self.outbounds[watcher.peer].on_priority_raised(watcher.replica));
        }
        Ok(())
    }

    pub(crate) fn set_priority_for(
        &mut self,
        id: ObjectId,
        connection: ConnectionId,
        priority: Option<f32>,
    ) -> Result<(), Error> {
        let (root, peer) = (self.root_slot(id)?, PeerIndex::of(connection));
        let before = self.world.interest.priority(peer, root);
        self.world.interest.set_priority_for(root, connection, priority);
        if let Some(replica) =
            self.world.watchers.find(root, peer).filter(|_| self.world.interest.priority(peer, root) > before)
        {
            self.outbounds[peer].on_priority_raised(replica);
        }
        Ok(())
    }

    pub(crate) fn set_dormant(&mut self, id: ObjectId, dormant: bool) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        self.world.interest.set_dormant(root, dormant);
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_update_rate(&mut self, id: ObjectId, rate: UpdateRate) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let old = self.world.store.set_rate(root, rate);
        self.world.cache.clear(root);
        self.schedule.set(root, old, false);
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_member(&mut self, peer: PeerIndex, group: Group, is_member: bool) {
        self.world.interest.set_member(peer, group, is_member);
    }

    pub(crate) fn set_held(&mut self, peer: PeerIndex, is_held: bool) {
        self.world.interest.set_held(peer, is_held);
    }

    pub(crate) fn spectate(&mut self, peer: PeerIndex, target: Option<ConnectionId>) {
        self.world.interest.spectate(peer, target);
    }

    pub(crate) fn owned(&self, id: ConnectionId) -> impl Iterator<Item = ObjectId> {
        self.world.interest.owned(id)
    }

    pub(crate) fn hand_over(&mut self, from: ConnectionId, to: ConnectionId) {
        self.world.interest.hand_over(from, to);
    }

    pub(crate) fn set_viewpoints(&mut self, peer: PeerIndex, points: &[Point]) {
        self.world.interest.set_viewpoints(peer, points);
    }
}
