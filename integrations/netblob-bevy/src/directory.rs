//! Which objects stand for which entity.

use std::collections::HashMap;

use bevy_ecs::entity::{Entity, EntityHashMap};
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
    pub(crate) fn add_root(&mut self, entity: Entity, root: ObjectId) {
        self.families.insert(entity, Family { root, components: Vec::new() });
        self.entities.insert(root, entity);
    }

    /// Forgets an entity with its components.
    pub(crate) fn remove_root(&mut self, entity: Entity) -> Option<ObjectId> {
        let Family { root, components } = self.families.remove(&entity)?;
        for id in components.into_iter().map(|(_, id)| id).chain([root]) {
            self.entities.remove(&id);
        }
        Some(root)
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

    pub(crate) fn component<C: Replicated>(&self, entity: Entity) -> Result<ObjectId, Cause> {
        let found = self.components(entity).iter().find(|(kind, _)| *kind == C::OBJECT_ID);
        found.map(|&(_, id)| id).ok_or(Cause::NotReplicated(entity))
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
