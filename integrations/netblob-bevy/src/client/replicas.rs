//! Turns a frame's events into entities and messages.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use netblob::{ClientEvent, DespawnReason, NetTypeId, ObjectId, Replicated, Tick};

use super::blobs;
use super::components::{Arrival, Kind, edit};
use super::resource::{Link, NetClient};
use crate::directory::Directory;
use crate::session::EndReason;
use crate::setup::Root;

/// Marks a client's copy of a server's entity.
///
/// It is inserted last, so an observer of `Add<Replica>` sees all the components and can resolve their references.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Replica;

/// Marks a replica while this client [owns](crate::OwnedBy) it.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Owned;

/// A message on the client: the handshake is complete.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Connected;

/// A message on the client: every entity that was relevant just after the handshake has arrived.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Synced;

/// A message on the client: a `NetRef` in a replica's components has come to name an entity that is here.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// The replica with the reference.
    pub entity: Entity,
    /// The replica that it refers to.
    pub target: Entity,
}

/// A message on the client: the server has taken a replica away. It can be read until this frame's `PostUpdate` only
/// if a blob or a notify came with its departure.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Departed {
    /// The replica. Should it become relevant again, it gets another entity.
    pub entity: Entity,
    /// Whether it is gone for good.
    pub reason: DespawnReason,
}

pub(super) fn dispatch(world: &mut World) {
    let mut queue = world.resource_scope(|world, net: Mut<NetClient>| {
        let NetClient { link, lingering, .. } = net.into_inner();
        let Some(link) = link else { return CommandQueue::default() };
        let mut batch = Batch::default();
        while let Some(event) = link.client.poll_event() {
            batch.handle(world, link, event);
        }
        batch.finish(&link.directory, lingering)
    });
    queue.apply(world);
}

pub(super) fn despawn_lingering(mut net: ResMut<NetClient>, mut commands: Commands) {
    for entity in net.lingering.drain(..) {
        commands.entity(entity).try_despawn();
    }
}

#[derive(Default)]
struct Batch {
    /// Inserted components and changes of owner.
    edits: CommandQueue,
    spawned: Vec<Entity>,
    removed: Vec<(Entity, NetTypeId, Kind)>,
    departed: Vec<Entity>,
    /// The replicas that messages speak of.
    addressed: EntityHashSet,
}

impl Batch {
    fn handle(&mut self, world: &mut World, link: &mut Link, event: ClientEvent) -> Option<()> {
        match event {
            ClientEvent::Connected { .. } => _ = world.write_message(Connected),
            ClientEvent::Synced { .. } => _ = world.write_message(Synced),
            ClientEvent::Spawned { id, root: None, .. } => {
                let entity = world.spawn_empty().id();
                link.directory.add_root(entity, id);
                self.spawned.push(entity);
            }
            ClientEvent::Spawned { id, kind, root: Some(root), tick, .. } => {
                link.directory.add_component(link.directory.entity(root)?, kind, id);
                self.read(world, link, id, tick, Kind::find(world, kind)?.insert);
            }
            ClientEvent::Changed { id, kind, tick, .. } => {
                self.read(world, link, id, tick, Kind::find(world, kind)?.update);
            }
            ClientEvent::Ownership { id, owned, .. } => {
                edit(&mut self.edits, link.directory.entity(id)?, move |entity| {
                    if owned {
                        entity.insert(Owned)
                    } else {
                        entity.remove::<Owned>()
                    };
                });
            }
            ClientEvent::Resolved { id, target, .. } => {
                let (entity, target) = link.directory.entity(id).zip(link.directory.entity(target))?;
                world.write_message(Resolved { entity, target });
            }
            ClientEvent::Despawned { id, kind, reason, .. } if kind == Root::OBJECT_ID => {
                let entity = link.directory.entity(id)?;
                link.directory.remove_root(entity);
                self.departed.push(entity);
                world.write_message(Departed { entity, reason });
            }
            ClientEvent::Despawned { id, kind, .. } => {
                self.removed.push((link.directory.remove_component(id)?, kind, Kind::find(world, kind)?));
            }
            ClientEvent::Blob { blob, .. } => self.addressed.extend(blobs::receive(world, link, &blob)),
            ClientEvent::Disconnected { reason, .. } => _ = link.ended.get_or_insert(EndReason::Protocol(reason)),
            _ => {}
        }
        Some(())
    }

    fn read(&mut self, world: &mut World, link: &mut Link, id: ObjectId, tick: Tick, read: fn(&mut Arrival) -> bool) {
        if let Some(entity) = link.directory.entity(id)
            && read(&mut Arrival { world, queue: &mut self.edits, client: &mut link.client, entity, id, tick })
        {
            self.addressed.insert(entity);
        }
    }

    /// The frame's changes, in the order in which the game's observers meet them.
    fn finish(mut self, directory: &Directory, lingering: &mut Vec<Entity>) -> CommandQueue {
        for (entity, id, kind) in self.removed {
            // A replica that has departed goes whole, and a component that has come again stays.
            if directory.root(entity).is_ok() && directory.components(entity).iter().all(|&(other, _)| other != id) {
                edit(&mut self.edits, entity, kind.remove);
            }
        }
        for entity in self.spawned {
            edit(&mut self.edits, entity, |entity| _ = entity.insert(Replica));
        }
        for entity in self.departed {
            if self.addressed.contains(&entity) {
                lingering.push(entity);
            } else {
                self.edits.push(move |world: &mut World| _ = world.try_despawn(entity));
            }
        }
        self.edits
    }
}
