//! Turns a frame's events into entities and messages.

use bevy_ecs::entity::{EntityHashSet, EntityIndexMap, EntityIndexSet};
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_ecs::world::CommandQueue;
use netblob::{Blob, ClientEvent, DespawnReason, NetTypeId, ObjectId, Replicated, ServerTime, Tick};

use super::blobs::{Incoming, Timing};
use super::components::{Arrival, Extent, Kinds};
use super::departures::Departure;
use super::insertion::{self, Part};
use super::replicas::{
    Adopted, Connected, Departed, LoadMap, Owned, Predicted, Replica, Resolved, SharedIds, Synced, edit,
};
use super::resource::{Link, NetClient, Phase};
use super::scene::{Departing, InScene, Moving};
use crate::error::{Cause, NetError};
use crate::mailbox::{self, Mailbox};
use crate::mapping::{self, SharedId};
use crate::session::EndReason;

pub(crate) fn dispatch(world: &mut World) {
    let mut net = world.resource_mut::<NetClient>();
    let Some(first) = net.link.as_mut().and_then(|link| link.client.poll_event()) else { return };
    NetClient::lend_link(world, |world, link, queue| {
        let mut batch = Batch::new(world, link);
        batch.handle(first);
        while let Some(event) = batch.link.client.poll_event() {
            batch.handle(event);
        }
        batch.finish(queue);
    });
}

/// A subobject that is yet to be read.
#[derive(Clone, Copy)]
struct Read {
    id: ObjectId,
    kind: NetTypeId,
    tick: Tick,
    extent: Extent,
}

/// What a frame does to one entity's set of components.
#[derive(Default)]
struct Edit {
    removals: Vec<NetTypeId>,
    inserts: Vec<Part>,
    loses_ownership: bool,
}

impl Edit {
    fn insert(&mut self, part: Part) {
        self.inserts.retain(|other| other.type_id() != part.type_id());
        self.inserts.push(part);
    }
}

struct Batch<'a> {
    world: &'a mut World,
    link: &'a mut Link,
    kinds: Kinds,
    newest: ServerTime,
    /// Reads wait for as long as they can, so that the entities which they name are known.
    reads: Vec<Read>,
    /// Reads that missed an entity, which a later event of the frame may bring.
    missed: Vec<Read>,
    edits: EntityIndexMap<Edit>,
    spawned: EntityIndexSet,
    /// Subobjects that have gone, alone or with their root.
    removed: Vec<(Entity, NetTypeId)>,
    departed: Vec<Departure>,
    resolved: Vec<Resolved>,
    blobs: Vec<Incoming>,
    is_connected: bool,
    is_synced: bool,
    load: Option<LoadMap>,
    /// A message that may name a replica has been written.
    has_messages: bool,
}

impl<'a> Batch<'a> {
    fn new(world: &'a mut World, link: &'a mut Link) -> Self {
        Self {
            kinds: world.resource::<Kinds>().clone(),
            newest: Moving::newest_time(&link.client),
            world,
            link,
            reads: Vec::new(),
            missed: Vec::new(),
            edits: EntityIndexMap::new(),
            spawned: EntityIndexSet::new(),
            removed: Vec::new(),
            departed: Vec::new(),
            resolved: Vec::new(),
            blobs: Vec::new(),
            is_connected: false,
            is_synced: false,
            load: None,
            has_messages: false,
        }
    }

    fn handle(&mut self, event: ClientEvent) -> Option<()> {
        match event {
            ClientEvent::Connected { .. } => (self.is_connected, self.link.phase) = (true, Phase::Loading),
            ClientEvent::Synced { .. } => (self.is_synced, self.link.phase) = (true, Phase::Playing),
            ClientEvent::Resync { epoch, .. } => {
                (self.load, self.link.phase) = (Some(LoadMap { epoch }), Phase::Loading)
            }
            ClientEvent::Spawned { id, root: None, .. } => self.add_root(id),
            ClientEvent::Spawned { id, kind, root: Some(root), tick, .. } => {
                let entity = self.entity(root, tick)?;
                self.link.directory.add_component(entity, kind, id);
                self.reads.push(Read { id, kind, tick, extent: Extent::Fresh });
                self.adopt_by_component(entity, id, kind);
            }
            ClientEvent::Changed { id, kind, tick, .. } => {
                self.reads.push(Read { id, kind, tick, extent: Extent::Changes });
            }
            ClientEvent::Ownership { id, owned, tick, .. } => {
                let entity = self.entity(id, tick)?;
                self.set_owned(entity, owned);
            }
            ClientEvent::Resolved { id, kind, target, tick, .. } => {
                let (entity, target) = (self.entity(id, tick)?, self.link.directory.entity(target)?);
                if self.spawned.contains(&target) && self.link.holders.contains_key(&id) {
                    self.reads.push(Read { id, kind, tick, extent: Extent::Whole });
                }
                self.resolved.push(Resolved { entity, target });
            }
            ClientEvent::Despawned { id, kind, reason, tick, .. } => {
                // The object can be read only until the next poll.
                self.read_all();
                let entity = self.link.directory.entity(id)?;
                if self.link.directory.root(entity) == Ok(id) {
                    self.depart(id, reason, tick)?
                } else {
                    self.remove(id, kind)?
                }
            }
            ClientEvent::Blob { blob, .. } => self.receive(blob),
            ClientEvent::Disconnected { reason, .. } => _ = self.link.ended.get_or_insert(EndReason::Protocol(reason)),
            _ => {}
        }
        Some(())
    }

    fn add_root(&mut self, root: ObjectId) {
        let entity = self.world.spawn_empty().id();
        self.link.directory.add_root(entity, root);
        match self.link.host.map(|find| find(self.world, root)) {
            None => {
                self.spawned.insert(entity);
                self.match_prediction(entity, root);
            }
            Some(Some(own)) => self.adopt(entity, own),
            // The server's entity is gone already, so the empty one stands in for it.
            Some(None) => {}
        }
    }

    /// Whichever end spawns first, a key has one entity.
    fn match_prediction(&mut self, entity: Entity, root: ObjectId) {
        let Some(key) = self.link.client.spawn_key_of(root) else { return };
        let is_unconfirmed =
            |own: &Entity| self.world.entities().contains_spawned(*own) && self.link.directory.root(*own).is_err();
        match self.link.predicted_spawns.get(&key).copied().filter(is_unconfirmed) {
            Some(own) => self.replace(entity, own),
            None => {
                self.link.predicted_spawns.insert(key, entity);
                self.edits.entry(entity).or_default().insert(Part::new(Predicted));
            }
        }
    }

    /// Finds the game's own entity for a resource or a [`SharedId`].
    fn adopt_by_component(&mut self, entity: Entity, id: ObjectId, kind: NetTypeId) -> Option<()> {
        if self.link.host.is_some() || !self.spawned.contains(&entity) {
            return None;
        }
        if kind == SharedId::OBJECT_ID {
            let &own = self.world.resource::<SharedIds>().0.get(&self.link.client.get::<SharedId>(id)?)?;
            let is_taken = self.world.get_entity(own).ok()?.contains::<Replica>() && !self.link.departures.has(own);
            return (!is_taken && !self.spawned.contains(&own)).then(|| self.adopt(entity, own));
        }
        let resource = self.kinds.get(kind)?.traits().resource?;
        let own = self.world.resource_entities().get(resource)?;
        let is_the_games = self.world.entity(own).contains_id(resource) && self.link.directory.root(own).is_err();
        self.replace(entity, own);
        is_the_games.then(|| _ = self.world.entity_mut(own).insert(Adopted))
    }

    fn adopt(&mut self, empty: Entity, own: Entity) {
        // One that an earlier life of the object brought is still not the game's.
        if self.link.directory.root(own).is_err() {
            self.world.entity_mut(own).insert(Adopted);
        }
        self.replace(empty, own);
    }

    /// Puts an existing entity in place of one that was spawned for a new root.
    fn replace(&mut self, empty: Entity, own: Entity) {
        self.link.directory.transfer(empty, own);
        self.link.departures.cancel(own);
        self.departed.retain(|departure| departure.entity != own);
        self.resolved.iter_mut().filter(|it| it.target == empty).for_each(|it| it.target = own);
        self.edits.entry(own).or_default().loses_ownership = true;
        self.spawned.swap_remove(&empty);
        self.spawned.insert(own);
        self.world.despawn(empty);
    }

    /// An object's entity, which is made again if the game has despawned it.
    #[inline]
    fn entity(&mut self, id: ObjectId, tick: Tick) -> Option<Entity> {
        let entity = self.link.directory.entity(id)?;
        if self.world.entities().contains_spawned(entity) { Some(entity) } else { self.revive(entity, tick) }
    }

    fn revive(&mut self, old: Entity, tick: Tick) -> Option<Entity> {
        let (root, entity) = (self.link.directory.root(old).ok()?, self.world.spawn_empty().id());
        self.link.directory.transfer(old, entity);
        if self.link.host.is_none() {
            let components = self.link.directory.components(entity).iter();
            self.reads.extend(components.map(|&(kind, id)| Read { id, kind, tick, extent: Extent::Fresh }));
            let holders = self.link.holders.iter();
            self.reads.extend(holders.map(|(&id, &kind)| Read { id, kind, tick, extent: Extent::Whole }));
            self.spawned.insert(entity);
            self.set_owned(entity, self.link.client.owns(root));
        }
        Some(entity)
    }

    fn set_owned(&mut self, entity: Entity, is_owned: bool) {
        let edit = self.edits.entry(entity).or_default();
        edit.loses_ownership = !is_owned;
        match is_owned {
            true => edit.insert(Part::new(Owned)),
            false => edit.inserts.retain(|part| part.type_id() != std::any::TypeId::of::<Owned>()),
        }
    }

    fn remove(&mut self, id: ObjectId, kind: NetTypeId) -> Option<()> {
        self.link.copies.remove(&id);
        self.link.holders.remove(&id);
        self.removed.push((self.link.directory.remove_component(id)?, kind));
        Some(())
    }

    fn depart(&mut self, root: ObjectId, reason: DespawnReason, tick: Tick) -> Option<()> {
        let (entity, frame) = (self.link.directory.entity(root)?, self.world.resource::<Mailbox>().frame());
        self.departed.push(Departure { entity, root, reason, tick, frame });
        Some(())
    }

    fn receive(&mut self, blob: Blob) {
        let envelope = blob.envelope();
        let target = envelope.target.map(|target| self.entity(target.object, envelope.tick));
        if target == Some(None) {
            let (entity, type_name) = (Some(self.link.session), blob.type_name());
            self.world.write_message(NetError { entity, type_name, cause: Cause::TargetGone });
            return;
        }
        self.blobs.push(Incoming { blob, target: target.flatten(), timing: Timing::OnArrival });
    }

    fn read_all(&mut self) {
        // A read may add others.
        let mut next = 0;
        while let Some(&read) = self.reads.get(next) {
            self.read(read);
            next += 1;
        }
        self.reads.clear();
    }

    fn read(&mut self, read @ Read { id, tick, extent, .. }: Read) -> Option<()> {
        let entity = match extent {
            // That another entity has come is no reason to bring this one back.
            Extent::Whole => self.link.directory.entity(id).filter(|&it| self.world.entities().contains_spawned(it))?,
            _ => self.entity(id, tick)?,
        };
        let (kind, is_simulated) = (self.kinds.get(read.kind)?, self.link.host.is_some());
        let Link { client, directory, copies, holders, moving, .. } = &mut *self.link;
        let world = &mut *self.world;
        let outcome =
            kind.read(&mut Arrival { world, client, directory, copies, entity, id, tick, extent, is_simulated });
        self.has_messages |= outcome.has_notified;
        if kind.traits().is_drawn {
            moving.add(entity, id, read.kind, self.newest);
        }
        if outcome.lookups.any {
            holders.insert(id, read.kind);
        }
        if outcome.lookups.failed {
            self.missed.push(Read { extent: Extent::Whole, ..read });
        }
        if outcome.is_dangling {
            self.edits.entry(entity).or_default().removals.push(read.kind);
        } else {
            outcome.inserts.into_iter().for_each(|part| self.edits.entry(entity).or_default().insert(part));
        }
        Some(())
    }

    /// Queues the frame's changes, in the order in which the game's observers meet them.
    fn finish(mut self, queue: &mut CommandQueue) {
        self.reads.append(&mut self.missed);
        self.read_all();
        self.settle_removals();
        if self.is_connected {
            queue.push(|world: &mut World| mailbox::announce(world, Connected));
        }
        self.queue_edits(queue);
        self.queue_markers(queue);
        if self.has_messages || !self.resolved.is_empty() || !self.blobs.is_empty() || !self.departed.is_empty() {
            self.link.last_messages = Some(self.world.resource::<Mailbox>().frame());
        }
        self.world.write_message_batch(std::mem::take(&mut self.resolved));
        let frame = self.world.resource::<Mailbox>().frame();
        for incoming in &mut self.blobs {
            let named = mapping::list_entities(|| incoming.deliver(self.world, self.link, queue));
            named.into_iter().for_each(|entity| self.link.departures.stay_for(entity, frame));
            if !self.link.client.has_scenes() {
                incoming.timing = Timing::InScene;
                incoming.deliver(self.world, self.link, queue);
            }
        }
        self.queue_departures(queue);
        if self.is_synced {
            queue.push(|world: &mut World| mailbox::announce(world, Synced));
        }
        if let Some(load) = self.load {
            queue.push(move |world: &mut World| mailbox::announce(world, load));
        }
    }

    /// A replica that has departed goes whole, and a component that has come again stays.
    fn settle_removals(&mut self) {
        let departed: EntityHashSet = self.departed.iter().map(|departure| departure.entity).collect();
        for &(entity, id) in self.removed.iter().filter(|(entity, _)| !departed.contains(entity)) {
            let Some(types) = self.kinds.get(id).map(|kind| kind.traits().types) else { continue };
            let mut present = self.link.directory.components(entity).iter().filter_map(|&(id, _)| self.kinds.get(id));
            if present.all(|other| other.traits().types != types) {
                let edit = self.edits.entry(entity).or_default();
                edit.inserts.retain(|part| !types.contains(&part.type_id()));
                edit.removals.push(id);
            }
        }
    }

    fn queue_edits(&mut self, queue: &mut CommandQueue) {
        let (edits, kinds) = (std::mem::take(&mut self.edits), self.kinds.clone());
        let is_simulated = self.link.host.is_some();
        queue.push(move |world: &mut World| {
            for (entity, Edit { removals, inserts, loses_ownership }) in edits {
                for kind in removals.into_iter().filter_map(|id| kinds.get(id)) {
                    edit(world, entity, |entity| kind.remove(entity, is_simulated));
                }
                if loses_ownership {
                    edit(world, entity, |entity| _ = entity.remove::<Owned>());
                }
                insertion::insert(world, entity, inserts);
            }
        });
    }

    /// A resource's entity gets no marker, as games despawn what they find by one.
    fn queue_markers(&mut self, queue: &mut CommandQueue) {
        let has_scenes = self.link.client.has_scenes();
        for &entity in self.spawned.iter() {
            if has_scenes {
                self.link.entering.push(entity);
            }
            queue.push(move |world: &mut World| {
                edit(world, entity, |entity| match (entity.contains::<IsResource>(), has_scenes) {
                    (true, _) => {}
                    (false, true) => _ = entity.remove::<Departing>().insert(Replica),
                    (false, false) => _ = entity.remove::<Departing>().insert((Replica, InScene)),
                });
            });
        }
    }

    fn queue_departures(&mut self, queue: &mut CommandQueue) {
        for departure @ Departure { entity, reason, .. } in self.departed.drain(..) {
            self.link.departures.add(departure);
            // It has been drawn ahead of the scene, and must not appear there again.
            if self.world.get::<Predicted>(entity).is_some() {
                self.link.entering.retain(|&other| other != entity);
                queue.push(move |world: &mut World| edit(world, entity, |it| _ = it.remove::<(Predicted, InScene)>()));
            }
            queue.push(move |world: &mut World| {
                if world.get::<IsResource>(entity).is_none() {
                    edit(world, entity, |entity| _ = entity.insert(Departing));
                    mailbox::announce(world, Departed { entity, reason });
                }
            });
        }
    }
}
