//! Entities and their components, as objects and subobjects.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netblob::{NetRef, ObjectId, Relevancy};

use super::resource::{NetServer, Outbound, Step, TickDue};
use crate::error::{Cause, NetError};
use crate::setup::{NetComponent, Root};

/// Marks an entity for replication, with those of its components that are [registered](crate::NetApp::replicate).
///
/// Removing it despawns the entity on the clients.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Replicate;

/// Disabled entities count too. Changes made to them would otherwise never be seen.
pub(super) type Marked = (With<Replicate>, Allow<Disabled>);

impl NetServer {
    /// Inserts [`Replicate`] and gives the entity's reference at once, so that entities that are spawned by the same
    /// system can refer to each other.
    ///
    /// # Errors
    /// If the server holds its limit of objects.
    pub fn replicate(&mut self, entity: &mut EntityCommands) -> Result<NetRef, Cause> {
        let root = self.arrive(entity.id())?;
        entity.try_insert(Replicate);
        Ok(root.into())
    }

    /// The new root is hidden from everyone until the entity's settings have been read.
    fn arrive(&mut self, entity: Entity) -> Result<ObjectId, Cause> {
        self.directory.root(entity).or_else(|_| {
            let root = self.server.spawn(&Root)?.id();
            self.server.set_relevancy(root, Relevancy::Owner)?;
            self.directory.add_root(entity, root);
            self.arrived.insert(entity);
            Ok(root)
        })
    }

    fn leave(&mut self, entity: Entity) {
        if let Some(root) = self.directory.remove_root(entity) {
            self.leaving.insert(entity, root);
            self.doomed_roots.push(root);
        }
    }

    fn store<C: NetComponent>(&mut self, entity: Entity, value: &C) -> Result<(), Cause> {
        if let Some(object) = self.object(entity) {
            return Ok(self.server.sync(object, value)?);
        }
        let object = self.server.attach(self.directory.root(entity)?, value)?;
        self.directory.add_component(entity, C::OBJECT_ID, object.id());
        Ok(())
    }
}

pub(super) fn install(app: &mut App) {
    app.add_observer(|add: On<Add<Replicate>>, mut commands: Commands, mut net: ResMut<NetServer>| {
        if let Err(cause) = net.arrive(add.entity) {
            commands.write_message(NetError::new::<Replicate>(add.entity, cause));
        }
    })
    .add_observer(|remove: On<Remove<Replicate>>, mut net: ResMut<NetServer>| net.leave(remove.entity))
    .add_systems(Outbound, (reveal.in_set(Step::Arrivals), depart.in_set(Step::Departures)));

    // Those that were spawned while the app was built came before the observer.
    let world = app.world_mut();
    for entity in world.query_filtered::<Entity, Marked>().iter(world).collect::<Vec<_>>() {
        world.entity_mut(entity).remove::<Replicate>().insert(Replicate);
    }
}

/// Removals come through an observer, as Bevy's own record of them expires sooner than a slow tick comes.
pub(crate) fn install_component<C: NetComponent>(app: &mut App) {
    let changes = store_changes::<C>.run_if(resource_equals(TickDue(true)));
    app.add_observer(forget::<C>).add_systems(Outbound, (store_arrivals::<C>, changes).in_set(Step::Components));
}

fn reveal(mut net: ResMut<NetServer>, marked: Query<(), Marked>) -> Result {
    for index in 0..net.arrived.len() {
        let entity = net.arrived[index];
        match net.directory.root(entity) {
            Ok(root) if marked.contains(entity) => net.server.set_relevancy(root, Relevancy::Everyone)?,
            _ => net.leave(entity),
        }
    }
    Ok(())
}

fn store_arrivals<C: NetComponent>(
    mut net: ResMut<NetServer>,
    values: Query<(Entity, Ref<C>), Marked>,
    due: Res<TickDue>,
    mut errors: MessageWriter<NetError>,
) {
    for index in 0..net.arrived.len() {
        // At a tick, what has changed is left to `store_changes`.
        if let Ok((entity, value)) = values.get(net.arrived[index])
            && !(due.0 && value.is_changed())
            && let Err(cause) = net.store(entity, &*value)
        {
            errors.write(NetError::new::<C>(entity, cause));
        }
    }
}

/// Bevy says which components were touched since the last tick, and netblob which of their fields differ.
fn store_changes<C: NetComponent>(
    mut net: ResMut<NetServer>,
    changed: Query<(Entity, &C), (Changed<C>, Marked)>,
    mut errors: MessageWriter<NetError>,
) {
    for (entity, value) in &changed {
        if let Err(cause) = net.store(entity, value) {
            errors.write(NetError::new::<C>(entity, cause));
        }
    }
}

fn forget<C: NetComponent>(remove: On<Remove<C>>, mut net: ResMut<NetServer>) {
    if let Ok(id) = net.directory.component::<C>(remove.entity) {
        net.directory.remove_component(id);
        net.doomed_components.push(id);
    }
}

/// Roots go first and take their components along, so that a last blob finds its entity whole.
fn depart(mut net: ResMut<NetServer>) -> Result {
    let net = &mut *net;
    net.arrived.clear();
    net.joined.clear();
    net.leaving.clear();
    for id in net.doomed_roots.drain(..).chain(net.doomed_components.drain(..)) {
        if net.server.kind(id).is_some() {
            net.server.despawn(id)?;
        }
    }
    Ok(())
}
