//! A replica's components, by their type.

use std::collections::HashMap;
use std::ops::Deref;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use netblob::{Client, NetTypeId, ObjectId, Tick};

use super::resource::{NetClient, Step};
use crate::error::NetError;
use crate::setup::NetComponent;

/// A message on the client: a `notify` field of a `C` has arrived. The component already has the new value.
///
/// A component's first values are no change, so only `notify = always` reports them.
#[derive(Message)]
#[non_exhaustive]
pub struct Notified<C: NetComponent> {
    /// The replica. It exists until this frame's `PostUpdate` at least.
    pub entity: Entity,
    /// The field, with its old value.
    pub change: C::Change,
    /// The server's tick.
    pub tick: Tick,
}

/// A replica's `C` as it was at [`NetClient::render_time`], with its `interpolate` fields blended: the one to draw.
///
/// The `C` beside it is the newest state. Register it with [`NetApp`](crate::NetApp)'s `replicate_interpolated`.
#[derive(Component, Debug)]
pub struct Interpolated<C: NetComponent> {
    value: C,
    id: ObjectId,
}

impl<C: NetComponent> Deref for Interpolated<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.value
    }
}

/// A subobject that has come or changed, and what it takes to read it.
pub(super) struct Arrival<'a> {
    pub(super) world: &'a mut World,
    /// Whatever runs the game's observers waits here, until every entity of the frame is known.
    pub(super) queue: &'a mut CommandQueue,
    pub(super) client: &'a mut Client,
    pub(super) entity: Entity,
    pub(super) id: ObjectId,
    pub(super) tick: Tick,
}

/// The functions that return `bool` say whether they wrote a [`Notified`].
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub(super) insert: fn(&mut Arrival<'_>) -> bool,
    pub(super) update: fn(&mut Arrival<'_>) -> bool,
    pub(super) remove: fn(&mut EntityWorldMut<'_>),
}

#[derive(Resource, Default)]
struct Kinds(HashMap<NetTypeId, Kind>);

impl Kind {
    pub(super) fn find(world: &World, id: NetTypeId) -> Option<Self> {
        world.get_resource::<Kinds>()?.0.get(&id).copied()
    }
}

pub(crate) fn install<C: NetComponent>(app: &mut App) {
    let remove = |entity: &mut EntityWorldMut<'_>| _ = entity.remove::<(C, Interpolated<C>)>();
    let kind = Kind { insert: insert::<C>, update: update::<C>, remove };
    app.world_mut().get_resource_or_init::<Kinds>().0.insert(C::OBJECT_ID, kind);
}

pub(crate) fn install_interpolation<C: NetComponent>(app: &mut App) {
    let mut kinds = app.world_mut().resource_mut::<Kinds>();
    kinds.0.entry(C::OBJECT_ID).and_modify(|kind| kind.insert = insert_interpolated::<C>);
    app.add_systems(PreUpdate, interpolate::<C>.in_set(Step::Interpolate));
}

/// Queues a change to a replica, which the game may despawn before it is made.
pub(super) fn edit(
    queue: &mut CommandQueue,
    entity: Entity,
    change: impl FnOnce(&mut EntityWorldMut<'_>) + Send + 'static,
) {
    queue.push(move |world: &mut World| {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            change(&mut entity);
        }
    });
}

fn insert<C: NetComponent>(arrival: &mut Arrival<'_>) -> bool {
    let Some(mut value) = arrival.client.get::<C>(arrival.id) else { return false };
    let changes = arrival.client.apply(arrival.id, &mut value);
    edit(arrival.queue, arrival.entity, |entity| _ = entity.insert(value));
    notify::<C>(arrival, changes)
}

fn insert_interpolated<C: NetComponent>(arrival: &mut Arrival<'_>) -> bool {
    let id = arrival.id;
    if let Some(value) = arrival.client.get::<C>(id) {
        edit(arrival.queue, arrival.entity, move |entity| _ = entity.insert(Interpolated { value, id }));
    }
    insert::<C>(arrival)
}

/// A component that is still in the queue was read at its newest, so there is nothing to apply.
fn update<C: NetComponent>(arrival: &mut Arrival<'_>) -> bool {
    let Some(mut value) = arrival.world.get_mut::<C>(arrival.entity) else { return false };
    let changes = arrival.client.apply(arrival.id, &mut *value);
    notify::<C>(arrival, changes)
}

fn notify<C: NetComponent>(arrival: &mut Arrival<'_>, changes: Result<Vec<C::Change>, netblob::Error>) -> bool {
    let Arrival { entity, tick, .. } = *arrival;
    let changes = changes.unwrap_or_else(|error| {
        arrival.world.write_message(NetError::new::<C>(entity, error));
        Vec::new()
    });
    let any = !changes.is_empty();
    if any {
        arrival.world.write_message_batch(changes.into_iter().map(|change| Notified::<C> { entity, change, tick }));
    }
    any
}

fn interpolate<C: NetComponent>(net: Res<NetClient>, mut shown: Query<&mut Interpolated<C>>) {
    let Some((client, time)) = net.client().zip(net.render_time()) else { return };
    for mut shown in &mut shown {
        if let Some(value) = client.sample(shown.id, time) {
            shown.value = value;
        }
    }
}
