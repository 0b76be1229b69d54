//! The client's copy of the objects, and the notices that their changes give.

mod clocks;
mod commit;
mod confirmed;
mod inbound;
mod known;
mod past;
mod reader;
mod references;
mod replaced;
mod ring;
mod sample;
mod staged;
mod transition;
mod undecodable;
mod versions;

use std::ops::Range;
use std::time::Duration;

use netblob_core::internal::{self, FieldMask, FieldSet, Plan};
use netblob_core::{NetTypeId, ObjectId, Replicated};

use super::format::record::Baseline;
use super::format::view::View;
use super::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use past::Past;
use references::Referrers;
use versions::Versions;

use crate::config::Config;
use crate::error::Error;
use crate::map::Map;
use crate::registry::Registry;
use crate::tick::{Clock, Tick, nanos};
pub(crate) use inbound::Inbound;
pub(crate) use past::Life;

/// Of a root with more subobjects than this, an update seldom has most.
const PREFETCHED_MEMBERS: usize = 8;

pub(crate) struct Notice {
    pub(crate) id: ObjectId,
    pub(crate) kind: NetTypeId,
    pub(crate) tick: Tick,
    pub(crate) news: News,
}

/// `at` is the tick at which it happened, which may lie before the update that tells of it.
pub(crate) enum News {
    Spawned { root: Option<ObjectId>, at: Tick },
    Changed,
    Owned(bool),
    Resolved { target: ObjectId },
    Despawned { reason: DespawnReason, at: Tick },
}

/// For how many nanoseconds a replaced version is kept for the game to read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Kept {
    /// Of types with an `interpolate` field.
    for_samples: u64,
    /// Of all types, and of objects that have gone.
    for_scenes: Option<u64>,
}

impl Kept {
    pub(crate) fn new(config: &Config) -> Self {
        Self { for_samples: nanos(config.sample_history()), for_scenes: config.scene_history().map(nanos) }
    }

    /// The earliest time that a type can be read at, if it can be read in the past at all.
    #[inline]
    fn earliest(self, interpolates: bool, now: Clock) -> u64 {
        let span = interpolates.then_some(self.for_samples).max(self.for_scenes);
        span.map_or(u64::MAX, |span| now.nanos.saturating_sub(span))
    }
}

/// What one of the server's replica numbers stands for.
#[derive(Clone, Copy, Default)]
struct Binding {
    root: Option<ObjectId>,
    /// The tick of the last update or despawn. Anything older is ignored.
    tick: Tick,
    /// The tick at which `root` came.
    born: Tick,
    /// The tick of the last update that may have brought or taken a subobject. Older ones count positions differently.
    members_changed: Tick,
}

struct Mirrored {
    kind: usize,
    versions: Versions,
    /// The first tick at which it was seen.
    born: Tick,
    root: ObjectId,
    replica: ReplicaId,
    /// In the order in which the server spawned them.
    members: Vec<ObjectId>,
    /// Fields that the game has not applied yet.
    arrived: FieldMask,
    /// The objects that its fields refer to, sorted, and `None` if a reference is withheld.
    references: Vec<Option<ObjectId>>,
    alive: bool,
    change_unpolled: bool,
    despawns_unpolled: u32,
}

impl Mirrored {
    #[inline]
    fn view(&self) -> View {
        self.versions.newest().view
    }
}

pub(crate) struct Mirror {
    /// Includes despawned objects whose event the game has yet to get past.
    objects: Map<ObjectId, Mirrored>,
    bindings: Vec<Binding>,
    referrers: Referrers,
    /// More than the server holds at once, as despawns take time to arrive and to be polled.
    capacity: usize,
    /// The server's history, in ticks.
    history: u64,
    kept: Kept,
    past: Past,
    /// Every object is known up to this tick.
    known: Tick,
    /// With scenes: the ticks that each update of the last packet has moved an object over.
    motion: Vec<Range<Tick>>,
    notices: Vec<Notice>,
}

impl Mirror {
    fn new(max_objects: usize, kept: Kept) -> Self {
        Self {
            objects: Map::default(),
            bindings: Vec::new(),
            referrers: Referrers::default(),
            capacity: 2 * max_objects + 1024,
            history: 0,
            kept,
            past: Past::default(),
            known: Tick::default(),
            motion: Vec::new(),
            notices: Vec::new(),
        }
    }

    #[inline]
    fn binding(&self, replica: ReplicaId) -> Binding {
        self.bindings.get(replica.index()).copied().unwrap_or_default()
    }

    /// The root that a number stood for at a tick, if it still does.
    #[inline]
    fn held(&self, replica: ReplicaId, tick: Tick) -> Option<(ObjectId, &Mirrored)> {
        let binding = self.binding(replica);
        binding.root.filter(|_| binding.born <= tick).and_then(|id| Some((id, self.alive(id)?)))
    }

    /// Asks for the memory that updates of these replicas will touch.
    fn prefetch(&self, replicas: Range<u32>, baseline: Baseline) {
        let roots = replicas.filter_map(|number| self.binding(ReplicaId::new(number as usize)).root);
        let baseline = if let Baseline::Tick(tick) = baseline { Some(tick) } else { None };
        for object in roots.filter_map(|root| self.objects.get(&root)) {
            object.versions.prefetch(baseline);
            let members = object.members.iter().take(PREFETCHED_MEMBERS).filter_map(|id| self.objects.get(id));
            members.for_each(|member| member.versions.prefetch(baseline));
        }
    }

    #[inline]
    fn alive(&self, id: ObjectId) -> Option<&Mirrored> {
        self.objects.get(&id).filter(|object| object.alive)
    }

    #[inline]
    fn notify(&mut self, id: ObjectId, kind: usize, clock: Clock, news: News, registry: &Registry) {
        self.notices.push(Notice { id, kind: registry.objects[kind].id, tick: clock.tick, news });
    }

    /// The game has polled an object's `Changed`, so the next change gives another. Returns the newest tick.
    #[inline]
    pub(crate) fn change_polled(&mut self, id: ObjectId) -> Option<Tick> {
        let object = self.objects.get_mut(&id)?;
        object.change_unpolled = false;
        Some(object.versions.newest().clock.tick)
    }

    /// The game is done with an object's `Despawned`.
    pub(crate) fn despawn_polled(&mut self, id: ObjectId) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        object.despawns_unpolled -= 1;
        if object.despawns_unpolled == 0 && !object.alive {
            self.objects.remove(&id);
        }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().filter(|(_, object)| object.alive).map(|(&id, _)| id)
    }

    pub(crate) fn kind(&self, id: ObjectId) -> Option<usize> {
        self.objects.get(&id).map(|object| object.kind)
    }

    #[inline]
    pub(crate) fn holds(&self, id: ObjectId) -> bool {
        self.alive(id).is_some()
    }

    pub(crate) fn root_of(&self, id: ObjectId) -> Option<ObjectId> {
        self.alive(id).map(|object| object.root)
    }

    pub(crate) fn owns(&self, id: ObjectId) -> bool {
        self.alive(id).is_some_and(|object| object.view().is_owner())
    }

    /// The tick of the newest update of an object's root.
    pub(crate) fn confirmed_tick(&self, id: ObjectId) -> Option<Tick> {
        self.alive(id).map(|object| self.binding(object.replica).tick)
    }

    pub(crate) fn known_tick(&self, id: ObjectId) -> Option<Tick> {
        self.alive(id).map(|object| self.known_tick_of(object))
    }

    fn known_tick_of(&self, object: &Mirrored) -> Tick {
        self.binding(object.replica).tick.max(self.known)
    }

    pub(crate) fn drain_motion(&mut self) -> impl Iterator<Item = Range<Tick>> {
        self.motion.drain(..)
    }

    /// Due after each packet. Drops the objects whose despawn had happened and arrived before the second time.
    pub(crate) fn forget_past(&mut self, now_nanos: u64, before_nanos: u64) {
        self.past.on_arrival(now_nanos);
        self.past.forget(before_nanos, self.capacity);
    }

    fn typed<'a, T: Replicated>(&self, id: ObjectId, registry: &'a Registry) -> Result<(&Mirrored, &'a Plan), Error> {
        let object = self.objects.get(&id).ok_or(Error::NoSuchObject(id))?;
        match &registry.objects[object.kind] {
            kind if kind.is::<T>() => Ok((object, &kind.plan)),
            _ => Err(Error::WrongType { object: id, expected: std::any::type_name::<T>() }),
        }
    }

    pub(crate) fn get<T: Replicated>(&self, id: ObjectId, registry: &Registry) -> Result<T, Error> {
        let (object, plan) = self.typed::<T>(id, registry)?;
        Ok(object.versions.newest().restore(plan)?)
    }

    /// The object at a time on the server's clock if its type is interpolated, and else its newest version.
    pub(crate) fn sample<T: Replicated>(&self, id: ObjectId, time: Duration, registry: &Registry) -> Option<T> {
        let (Mirrored { kind, versions, .. }, plan) = self.typed::<T>(id, registry).ok()?;
        match registry.objects[*kind].interpolates {
            true => versions.sample(nanos(time), plan).ok(),
            false => versions.newest().restore(plan).ok(),
        }
    }

    /// Writes the fields that arrived since the last call, or `all`, into the game's copy, and adds to `changes`.
    pub(crate) fn apply<T: Replicated>(
        &mut self,
        id: ObjectId,
        value: &mut T,
        all: bool,
        changes: &mut Vec<T::Change>,
        registry: &Registry,
    ) -> Result<(), Error> {
        let (object, plan) = self.typed::<T>(id, registry)?;
        let version = object.versions.newest();
        let shown = version.view.shown_fields(plan);
        internal::apply(value, version.state, &shown, &object.arrived, changes)?;
        if all {
            // Notifies are for what arrived, so the rest is written without them.
            let the_rest = |handle| !object.arrived.contains(handle);
            internal::apply(value, version.state, &shown, &the_rest, &mut Vec::new())?;
        }
        self.objects.entry(id).and_modify(|object| object.arrived.clear());
        Ok(())
    }
}
