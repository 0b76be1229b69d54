//! Entities that a guest spawns before the server has.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::Tick;
use netblob::input::{SpawnAnswer, SpawnKey};

use super::fixed_loop::Phase;
use crate::client::{NetClient, Predicted, Replica};
use crate::error::NetError;
use crate::server::{NetServer, Outbound, Replicate, Step};

/// No replay reaches further back than this many ticks.
const DEEPEST_REPLAY: u64 = 1024;

/// A command that spawns what an input causes, such as a rocket, with the same code at both ends.
///
/// On the server the entity is replicated. On a guest it appears at once and is [`Predicted`], becomes the replica when
/// the server's arrives, and is despawned if the server has made none. A key spawns once, however often it is replayed.
#[must_use]
pub struct PredictedSpawn<B> {
    key: SpawnKey,
    bundle: B,
}

impl<B: Bundle> PredictedSpawn<B> {
    /// Take the key from the input's `spawn_key`, and give this to `Commands::queue` in the input's fixed step.
    pub fn new(key: SpawnKey, bundle: B) -> Self {
        Self { key, bundle }
    }
}

impl<B: Bundle> Command for PredictedSpawn<B> {
    type Out = ();

    fn apply(self, world: &mut World) {
        let Self { key, bundle } = self;
        let Some(net) = world.get_resource::<NetClient>().filter(|net| net.is_guest) else {
            world.spawn((Replicate, Keyed(key), bundle));
            return;
        };
        match net.link.as_ref().map(|link| link.predicted_spawns.get(&key).copied()) {
            None => {}
            // It may be the server's, which lacks whatever is not replicated.
            Some(Some(known)) => _ = world.get_entity_mut(known).map(|mut known| _ = known.insert_if_new(bundle)),
            Some(None) => {
                let entity = world.spawn((Predicted, bundle)).id();
                if let Ok(link) = world.resource_mut::<NetClient>().link_mut() {
                    link.predicted_spawns.insert(key, entity);
                }
            }
        }
    }
}

/// On the server, until the key has been given to netblob.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Keyed(SpawnKey);

pub(super) fn install_server(app: &mut App) {
    // After the settings, which would take the predictor away again if they set that audience.
    app.add_systems(Outbound, answer.in_set(Step::Components));
}

pub(super) fn install_client(app: &mut App) {
    app.add_systems(Phase::Compare, settle);
}

fn answer(mut net: ResMut<NetServer>, keyed: Query<(Entity, &Keyed)>, mut commands: Commands) {
    for (entity, &Keyed(key)) in &keyed {
        commands.entity(entity).try_remove::<Keyed>();
        if let Err(cause) = net.directory.root(entity).and_then(|root| Ok(net.server.set_spawn_key(root, key)?)) {
            commands.write_message(NetError::new::<SpawnKey>(entity, cause));
        }
    }
}

/// Despawns what the server has not made, and forgets the keys that no replay can meet again.
fn settle(mut net: ResMut<NetClient>, unconfirmed: Query<(), Without<Replica>>, mut commands: Commands) {
    let Ok(link) = net.link_mut() else { return };
    let oldest = link.client.server_tick().get().checked_sub(DEEPEST_REPLAY).map(Tick::new);
    link.predicted_spawns.retain(|&key, &mut entity| {
        let is_old = Some(key.tick()) < oldest;
        let is_denied = || matches!(link.client.spawn_answer(key), Some(SpawnAnswer::Gone | SpawnAnswer::Refused));
        if unconfirmed.contains(entity) && (is_old || is_denied()) {
            commands.entity(entity).try_despawn();
        }
        !is_old
    });
}
