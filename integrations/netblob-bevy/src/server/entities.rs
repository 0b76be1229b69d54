//! Entities as root objects: when they begin and cease to be replicated.

use bevy_app::App;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::SpawnDetails;
use netblob::{NetRef, ObjectId};

use super::resource::{NetServer, Outbound, Step};
use crate::error::{Cause, NetError};
use crate::setup::Root;

/// Marks an entity for replication, with those of its components that are [registered](crate::NetApp::replicate).
///
/// Removing it despawns the entity on the clients.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Replicate;

/// Marks the entity of a replicated resource. It has no [`Replicate`], so that a game may despawn all that has.
#[derive(Component)]
pub(super) struct ReplicatedResource;

/// Disabled entities count too. Changes made to them would otherwise never be seen.
pub(super) type Marked = (Or<(With<Replicate>, With<ReplicatedResource>)>, Allow<Disabled>);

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

    /// No client hears of the new root before the entity's settings have been read.
    fn arrive(&mut self, entity: Entity) -> Result<ObjectId, Cause> {
        self.leaving.swap_remove(&entity);
        let root = match self.directory.root(entity) {
            Ok(root) => return Ok(root),
            Err(_) => self.server.spawn(&Root)?.id(),
        };
        self.directory.add_root(entity, root);
        self.arrived.insert(entity);
        Ok(root)
    }
}

pub(super) fn install(app: &mut App) {
    app.add_observer(
        |add: On<Add<(Replicate, ReplicatedResource)>>, mut commands: Commands, mut net: ResMut<NetServer>| {
            if let Err(cause) = net.arrive(add.entity) {
                commands.write_message(NetError::new::<Replicate>(add.entity, cause));
            }
        },
    )
    .add_observer(|remove: On<Remove<Replicate>>, mut net: ResMut<NetServer>| _ = net.leaving.insert(remove.entity))
    .add_systems(Outbound, (check_arrivals.in_set(Step::Arrivals), depart.in_set(Step::Departures)));

    // Those that were spawned while the app was built came before the observer.
    let world = app.world_mut();
    for entity in world.query_filtered::<Entity, Marked>().iter(world).collect::<Vec<_>>() {
        world.entity_mut(entity).remove::<Replicate>().insert(Replicate);
    }
}

fn check_arrivals(mut net: ResMut<NetServer>, marked: Query<SpawnDetails, Marked>) {
    let NetServer { arrived, leaving, has_late_arrival, .. } = &mut *net;
    *has_late_arrival = false;
    for &entity in arrived.iter() {
        match marked.get(entity) {
            Ok(spawn) => *has_late_arrival |= !spawn.is_spawned(),
            Err(_) => _ = leaving.insert(entity),
        }
    }
}

/// Roots go first and take their components along, so that a last blob finds its entity whole.
fn depart(mut net: ResMut<NetServer>) -> Result {
    let NetServer { server, directory, arrived, joined, leaving, doomed_components, .. } = &mut *net;
    arrived.clear();
    joined.clear();
    let roots = leaving.drain(..).filter_map(|entity| directory.remove_root(entity));
    for id in roots.chain(doomed_components.drain(..)) {
        if server.kind(id).is_some() {
            server.despawn(id)?;
        }
    }
    Ok(())
}
