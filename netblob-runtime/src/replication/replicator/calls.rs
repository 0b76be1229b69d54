//! The game's calls on objects: each is checked, and passed to the store or to the settings.

use std::ops::Range;

use netblob_core::internal::State;
use netblob_core::{Audience, ConnectionId, NetTypeId, ObjectId, Replicated};

use super::Replicator;
use crate::error::Error;
use crate::replication::format::view::View;
use crate::replication::handle::{Group, Owner, Relevancy, UpdateRate, Viewers};
use crate::replication::interest::grid::Point;
use crate::replication::world::World;
use crate::replication::world::store::Fields;

impl Replicator {
    pub(crate) fn spawn<T: Replicated>(&mut self, value: &T, parent: Option<ObjectId>) -> Result<ObjectId, Error> {
        let World { store, interest, registry, cache, .. } = &mut self.world;
        let root = parent.map(|parent| store.get(parent).map(|shadow| shadow.root)).transpose()?;
        let id = store.insert(value, root, registry)?;
        self.watchers.resize_with(store.shadows.len(), Vec::new);
        cache.shelves.add(id.index(), store.tick + 1);
        match root {
            Some(root) => self.changes.push((root, View::ALWAYS)),
            None => interest.add_root(id.index()),
        }
        Ok(id)
    }

    pub(crate) fn despawn(&mut self, id: ObjectId) -> Result<(), Error> {
        if self.world.store.get(id)?.root == id.index() {
            self.world.interest.remove_root(id.index());
        }
        self.world.store.kill(id.index());
        self.dying.push(id.index());
        Ok(())
    }

    pub(crate) fn kind(&self, id: ObjectId) -> Result<NetTypeId, Error> {
        Ok(self.world.registry.objects[self.world.store.get(id)?.kind].id)
    }

    /// Checks that an object exists and is a `T`.
    #[inline]
    pub(crate) fn check<T: Replicated>(&self, object: ObjectId) -> Result<(), Error> {
        let matches = self.kind(object)? == T::OBJECT_ID;
        if matches { Ok(()) } else { Err(Error::WrongType { object, expected: std::any::type_name::<T>() }) }
    }

    // These three take a checked ID.

    #[inline]
    pub(crate) fn capture<T: Replicated>(&mut self, id: ObjectId, value: &T, fields: Fields<'_>) -> Result<(), Error> {
        self.world.store.capture(id.index(), value, fields)
    }

    pub(crate) fn force(&mut self, id: ObjectId, handles: Range<usize>) {
        self.world.store.force(id.index(), handles);
    }

    pub(crate) fn latest(&self, id: ObjectId) -> (usize, &State) {
        (self.world.store.shadows[id.index() as usize].kind, self.world.store.latest(id.index()))
    }

    pub(crate) fn teleport(&mut self, id: ObjectId) -> Result<(), Error> {
        self.world.store.get(id)?;
        self.world.store.teleport(id.index());
        Ok(())
    }

    pub(crate) fn field_count(&self, id: ObjectId) -> Result<usize, Error> {
        Ok(self.world.store.get(id)?.touches.len())
    }

    pub(crate) fn root_of(&self, id: ObjectId) -> Result<ObjectId, Error> {
        Ok(self.world.store.shadows[self.world.store.get(id)?.root as usize].id)
    }

    #[inline]
    fn root_slot(&self, id: ObjectId) -> Result<u32, Error> {
        Some(self.world.store.get(id)?.root).filter(|&root| root == id.index()).ok_or(Error::Subobject(id))
    }

    pub(crate) fn set_owner(&mut self, id: ObjectId, owner: Owner) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let (connection, parent) = match owner {
            Owner::Nobody => (None, None),
            Owner::Connection(connection) => (Some(connection), None),
            Owner::Object(parent) => (None, Some(self.root_of(parent)?.index())),
        };
        if parent.is_some_and(|parent| self.world.interest.is_above(root, parent)) {
            return Err(Error::OwnerCycle(id));
        }
        self.world.interest.set_owner(root, connection, parent);
        Ok(())
    }

    pub(crate) fn owner(&self, root: ObjectId) -> Option<ConnectionId> {
        self.world.interest.subjects[root.index() as usize].owner
    }

    pub(crate) fn set_relevancy(&mut self, id: ObjectId, relevancy: Relevancy) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.edit(root).relevancy = relevancy)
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
        let audiences = &mut self.world.interest.edit(root).audiences;
        audiences.retain(|(other, _)| *other != audience);
        audiences.push((audience, viewers));
        Ok(())
    }

    #[inline]
    pub(crate) fn set_position(&mut self, id: ObjectId, point: Point) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_position(root, point))
    }

    pub(crate) fn set_priority(&mut self, id: ObjectId, priority: f32) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.subjects[root as usize].priority = priority)
    }

    pub(crate) fn set_dormant(&mut self, id: ObjectId, dormant: bool) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        self.world.interest.subjects[root as usize].dormant = dormant;
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_update_rate(&mut self, id: ObjectId, rate: UpdateRate) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let old = std::mem::replace(&mut self.world.store.shadows[root as usize].rate, rate);
        self.world.cache.shelves.clear(root);
        self.schedule.set(root, old, false);
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_member(&mut self, index: u32, group: Group, is_member: bool) {
        self.world.interest.set_member(index, group, is_member);
    }

    pub(crate) fn set_viewpoints(&mut self, index: u32, points: &[Point]) {
        self.world.interest.set_viewpoints(index, points);
    }
}
