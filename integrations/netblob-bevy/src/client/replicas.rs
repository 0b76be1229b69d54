//! The markers and messages of replicas, and the entities that may become one.

use bevy_ecs::lifecycle::Discard;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use netblob::DespawnReason;
use netblob::matches::Epoch;

use super::scene::InScene;
use crate::mapping::SharedId;

/// Marks a client's copy of a server's entity. On a host, it marks the server's own entities that its player sees.
///
/// It is inserted after the components of all the frame's replicas, so an observer of `Add<Replica>` can look at those
/// that its entity refers to.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Replica;

/// Marks a replica while this client [owns](crate::OwnedBy) it.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Owned;

/// Marks an entity that a guest steps itself, ahead of the server. Its [predicted](crate::rule::Rule::predicted)
/// components roll back together with those of all others.
///
/// Owned pawns and predicted spawns get it. Insert it on other replicas that they act on, such as a ball. On a host it does
/// nothing.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(InScene = InScene)]
pub struct Predicted;

/// An event and a message on the client: the handshake is complete.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct Connected;

/// An event and a message on the client: every entity that was relevant at first has arrived. It comes again after
/// each change of map.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct Synced;

/// An event and a message on the client: the server has [changed the map](crate::NetServer::change_map), and has taken all
/// replicas away. Load the new one, and then call [`NetClient::ready`](crate::NetClient::ready).
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct LoadMap {
    /// Tells this change from later ones.
    pub epoch: Epoch,
}

/// A message on the client: a reference in a replica's components has come to name an entity that is here.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// The replica with the reference.
    pub entity: Entity,
    /// The replica that it refers to.
    pub target: Entity,
}

/// An event and a message on the client: the server has taken a replica away. It has its last state, and is
/// [`Departing`](crate::scene::Departing) for as long as this can be read.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct Departed {
    /// The replica. Should it become relevant again, it gets another entity.
    pub entity: Entity,
    /// Whether it is gone for good.
    pub reason: DespawnReason,
}

/// Marks a replica that the game made itself, and that outlives its object.
#[derive(Component)]
pub(super) struct Adopted;

/// The game's own entities that have a [`SharedId`].
#[derive(Resource, Default)]
pub(super) struct SharedIds(pub(super) HashMap<SharedId, Entity>);

pub(super) fn index_shared_ids(world: &mut World) {
    let existing = world.query::<(&SharedId, Entity)>().iter(world).map(|(&id, entity)| (id, entity)).collect();
    world.insert_resource(SharedIds(existing));
    world.add_observer(|insert: On<Insert<SharedId>>, ids: Query<&SharedId>, mut index: ResMut<SharedIds>| {
        index.0.extend(ids.get(insert.entity).ok().map(|&id| (id, insert.entity)));
    });
    world.add_observer(|discard: On<Discard<SharedId>>, ids: Query<&SharedId>, mut index: ResMut<SharedIds>| {
        if let Some(id) = ids.get(discard.entity).ok().filter(|id| index.0.get(*id) == Some(&discard.entity)) {
            index.0.remove(id);
        }
    });
}

/// Changes a replica, unless the game has despawned it.
pub(super) fn edit(world: &mut World, entity: Entity, change: impl FnOnce(&mut EntityWorldMut<'_>)) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}
