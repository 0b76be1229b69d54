//! Replicas that the server has taken away, until they can go.

use bevy_ecs::entity::EntityIndexMap;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use netblob::{DespawnReason, ObjectId, Tick};

use super::components::Kinds;
use super::replicas::{Adopted, Owned, Predicted, Replica, edit};
use super::resource::NetClient;
use super::scene::{Departing, InScene};
use crate::mailbox::{Frame, Mailbox};

#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub(super) entity: Entity,
    pub(super) root: ObjectId,
    pub(super) reason: DespawnReason,
    pub(super) tick: Tick,
    /// The last frame whose messages may name it.
    pub(super) frame: Frame,
}

#[derive(Default)]
pub(super) struct Departures(EntityIndexMap<Departure>);

impl Departures {
    pub(super) fn add(&mut self, departure: Departure) {
        self.0.insert(departure.entity, departure);
    }

    pub(super) fn has(&self, entity: Entity) -> bool {
        self.0.contains_key(&entity)
    }

    /// A later message names the entity.
    pub(super) fn stay_for(&mut self, entity: Entity, frame: Frame) {
        self.0.entry(entity).and_modify(|departure| departure.frame = frame);
    }

    /// The entity stands for an object again.
    pub(super) fn cancel(&mut self, entity: Entity) {
        self.0.swap_remove(&entity);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Departure> {
        self.0.values()
    }
}

/// Lets go of the replicas that no message and no scene has any more.
pub(super) fn release_due(mut net: ResMut<NetClient>, mut mailbox: ResMut<Mailbox>, mut commands: Commands) {
    let now = net.now;
    let Some(link) = net.link.as_mut().filter(|link| !link.departures.0.is_empty()) else { return };
    let shown = link.client.scene(link.drawn_time(now)).tick();
    link.departures.0.retain(|_, &mut Departure { entity, reason, tick, frame, .. }| {
        let is_due = tick <= shown && mailbox.await_expiry(frame);
        if is_due {
            link.directory.remove_root(entity);
            let is_destroyed = reason == DespawnReason::Despawned && link.host.is_none();
            commands.queue(move |world: &mut World| release(world, entity, is_destroyed));
        }
        !is_due
    });
}

/// Despawns a replica. One that the game made itself only loses its markers, unless the server has destroyed it.
pub(super) fn release(world: &mut World, entity: Entity, is_destroyed: bool) {
    let Ok(replica) = world.get_entity(entity) else { return };
    let is_kept = replica.contains::<Adopted>() && !is_destroyed;
    let resource = replica.get::<IsResource>().map(IsResource::resource_component_id);
    if !is_kept && resource.is_none() {
        unlink_replicas(world, entity);
        _ = world.try_despawn(entity);
        return;
    }
    edit(world, entity, |entity| _ = entity.remove::<(Replica, Owned, Predicted, InScene, Departing, Adopted)>());
    if let Some(resource) = resource.filter(|_| !is_kept) {
        edit(world, entity, |entity| _ = entity.remove_by_id(resource));
    }
}

/// Keeps other replicas out of an entity's despawn, at any depth. The game's own children go with it.
fn unlink_replicas(world: &mut World, entity: Entity) {
    let relationships = world.resource::<Kinds>().relationships.clone();
    let mut doomed = vec![entity];
    let mut next = 0;
    while let Some(&target) = doomed.get(next) {
        next += 1;
        for relationship in relationships.iter() {
            for source in world.get_entity(target).map(relationship.list).unwrap_or_default() {
                if world.get::<Replica>(source).is_some() {
                    edit(world, source, relationship.unlink);
                } else if !doomed.contains(&source) {
                    doomed.push(source);
                }
            }
        }
    }
}
