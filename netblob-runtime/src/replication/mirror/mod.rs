//! The client's copy of the objects, and the notices that their changes give.

mod clocks;
mod commit;
mod inbound;
mod reader;
mod references;
mod staged;
mod undecodable;
mod versions;

use std::collections::BTreeSet;
use std::time::Duration;

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Plan};
use netblob_core::{NetTypeId, ObjectId, Replicated};

use super::format::view::View;
use super::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use versions::{Version, Versions};

use crate::error::Error;
use crate::map::Map;
use crate::registry::Registry;
use crate::tick::{Clock, Tick};
pub(crate) use inbound::Inbound;

pub(crate) struct Notice {
    pub(crate) id: ObjectId,
    pub(crate) kind: NetTypeId,
    pub(crate) tick: Tick,
    pub(crate) news: News,
}

pub(crate) enum News {
    Spawned { root: Option<ObjectId> },
    Changed,
    Owned(bool),
    Resolved { target: ObjectId },
    Despawned(DespawnReason),
}

/// What one of the server's replica numbers stands for.
#[derive(Clone, Copy, Default)]
struct Binding {
    root: Option<ObjectId>,
    /// The tick of the last update or despawn. Anything older is ignored.
    tick: Tick,
    /// The tick at which `root` came.
    born: Tick,
}

struct Mirrored {
    kind: usize,
    versions: Versions,
    root: ObjectId,
    replica: ReplicaId,
    members: Vec<ObjectId>,
    /// Fields that the game has not applied yet.
    arrived: BitVec,
    /// The objects that its fields refer to, sorted, and `None` if a reference is withheld.
    references: Vec<Option<ObjectId>>,
    alive: bool,
    change_unpolled: bool,
    despawns_unpolled: u32,
}

impl Mirrored {
    fn view(&self) -> View {
        self.versions.newest().view
    }
}

pub(crate) struct Mirror {
    /// Includes despawned objects whose event the game has yet to get past.
    objects: Map<ObjectId, Mirrored>,
    bindings: Vec<Binding>,
    /// Referred objects, and who refers to them.
    referrers: BTreeSet<(ObjectId, ObjectId)>,
    /// More than the server holds at once, as despawns take time to arrive and to be polled.
    capacity: usize,
    /// The server's history, in ticks.
    history: u64,
    notices: Vec<Notice>,
}

impl Mirror {
    fn new(max_objects: usize) -> Self {
        Self {
            objects: Map::default(),
            bindings: Vec::new(),
            referrers: BTreeSet::new(),
            capacity: 2 * max_objects + 1024,
            history: 0,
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

    fn typed<'a, T: Replicated>(&self, id: ObjectId, registry: &'a Registry) -> Result<(&Mirrored, &'a Plan), Error> {
        let object = self.objects.get(&id).ok_or(Error::NoSuchObject(id))?;
        match &registry.objects[object.kind] {
            kind if kind.is::<T>() => Ok((object, &kind.plan)),
            _ => Err(Error::WrongType { object: id, expected: std::any::type_name::<T>() }),
        }
    }

    /// The object at a time on the server's clock, or else its newest version.
    pub(crate) fn get<T: Replicated>(&self, id: ObjectId, time: Option<Duration>, registry: &Registry) -> Option<T> {
        let (object, plan) = self.typed::<T>(id, registry).ok()?;
        let restore = |version: &Version| internal::restore::<T>(&version.state, &version.view.shown_fields(plan)).ok();
        let (current, next) = match time.filter(|_| registry.objects[object.kind].interpolates) {
            Some(time) => object.versions.sample(time),
            None => (object.versions.newest(), None),
        };
        let mut value = restore(current)?;
        if let Some((next, progress)) = next {
            internal::blend(&mut value, &restore(next)?, progress);
        }
        Some(value)
    }

    /// Writes the fields that arrived since the last call, or `all`, into the game's copy.
    pub(crate) fn apply<T: Replicated>(
        &mut self,
        id: ObjectId,
        value: &mut T,
        all: bool,
        registry: &Registry,
    ) -> Result<Vec<T::Change>, Error> {
        let (object, plan) = self.typed::<T>(id, registry)?;
        let (version, mut changes) = (object.versions.newest(), Vec::new());
        let shown = version.view.shown_fields(plan);
        internal::apply(value, &version.state, &shown, &object.arrived, &mut changes)?;
        if all {
            // Notifies are for what arrived, so the rest is written without them.
            internal::apply(value, &version.state, &shown, &!object.arrived.clone(), &mut Vec::new())?;
        }
        self.objects.entry(id).and_modify(|object| object.arrived.fill(false));
        Ok(changes)
    }
}
