//! Which objects stand for which entity.

use bevy_ecs::entity::{Entity, EntityHashMap};
use bevy_platform::collections::HashMap;
use netblob::{NetRef, NetTypeId, ObjectId, Replicated};

use crate::error::Cause;

struct Family {
    root: ObjectId,
    components: Vec<(NetTypeId, ObjectId)>,
}

#[derive(Default)]
pub(crate) struct Directory {
    families: EntityHashMap<Family>,
    /// Roots and subobjects alike.
    entities: HashMap<ObjectId, Entity>,
}

impl Directory {
    /// Replaces whatever the entity stood for.
    pub(crate) fn add_root(&mut self, entity: Entity, root: ObjectId) {
        self.remove_root(entity);
        self.families.insert(entity, Family { root, components: Vec::new() });
        self.entities.insert(root, entity);
    }

    /// Forgets an entity with its components. An object that has come back as another entity stays.
    pub(crate) fn remove_root(&mut self, entity: Entity) -> Option<ObjectId> {
        let Family { root, components } = self.families.remove(&entity)?;
        for id in components.into_iter().map(|(_, id)| id).chain([root]) {
            if self.entity(id) == Some(entity) {
                self.entities.remove(&id);
            }
        }
        Some(root)
    }

    /// Gives all of an entity's objects to another.
    pub(crate) fn transfer(&mut self, from: Entity, to: Entity) {
        let Some(Family { root, components }) = self.families.remove(&from) else { return };
        self.add_root(to, root);
        components.into_iter().for_each(|(kind, id)| self.add_component(to, kind, id));
    }

    pub(crate) fn add_component(&mut self, entity: Entity, kind: NetTypeId, id: ObjectId) {
        if let Some(family) = self.families.get_mut(&entity) {
            family.components.push((kind, id));
            self.entities.insert(id, entity);
        }
    }

    pub(crate) fn remove_component(&mut self, id: ObjectId) -> Option<Entity> {
        let entity = self.entities.remove(&id)?;
        self.families.get_mut(&entity)?.components.retain(|&(_, other)| other != id);
        Some(entity)
    }

    pub(crate) fn root(&self, entity: Entity) -> Result<ObjectId, Cause> {
        self.families.get(&entity).map(|family| family.root).ok_or(Cause::NotReplicated(entity))
    }

    pub(crate) fn components(&self, entity: Entity) -> &[(NetTypeId, ObjectId)] {
        self.families.get(&entity).map_or(&[], |family| &family.components)
    }

    pub(crate) fn component_of_kind(&self, entity: Entity, kind: NetTypeId) -> Option<ObjectId> {
        self.components(entity).iter().find(|(other, _)| *other == kind).map(|&(_, id)| id)
    }

    pub(crate) fn component<O: Replicated>(&self, entity: Entity) -> Result<ObjectId, Cause> {
        self.component_of_kind(entity, O::OBJECT_ID).ok_or(Cause::NotReplicated(entity))
    }

    pub(crate) fn entity(&self, id: ObjectId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    pub(crate) fn resolve(&self, reference: NetRef) -> Option<Entity> {
        self.entity(reference.id()?)
    }

    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.families.keys().copied()
    }
}
