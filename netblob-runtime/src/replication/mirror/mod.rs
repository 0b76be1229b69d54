//! The client's copy of the objects, and the notices that their changes give.

pub(crate) mod reader;
pub(crate) mod staged;
pub(crate) mod versions;

mod commit;
mod references;

use std::collections::BTreeSet;
use std::time::Duration;

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Plan};
use netblob_core::{NetTypeId, ObjectId, Replicated};

use super::format::view::View;
use super::handle::DespawnReason;
use super::mirror::versions::{Timeline, Version};
use crate::error::Error;
use crate::map::Map;
use crate::registry::Registry;
use crate::tick::{Clock, Tick};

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
pub(super) struct Slot {
    pub(super) root: Option<ObjectId>,
    /// The tick of the last update or despawn. Anything older is ignored.
    pub(super) tick: u64,
    /// The tick at which `root` came.
    pub(super) born: u64,
}

pub(super) struct Mirrored {
    pub(super) kind: usize,
    pub(super) timeline: Timeline,
    root: ObjectId,
    local: u32,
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
    pub(super) fn view(&self) -> View {
        self.timeline.newest().view
    }
}

pub(crate) struct Mirror {
    /// Includes despawned objects whose event the game has yet to get past.
    objects: Map<ObjectId, Mirrored>,
    slots: Vec<Slot>,
    /// Referred objects, and who refers to them.
    referrers: BTreeSet<(ObjectId, ObjectId)>,
    /// More than the server holds at once, as despawns take time to arrive and to be polled.
    capacity: usize,
    pub(crate) history: u64,
    pub(crate) synced: bool,
    pub(crate) notices: Vec<Notice>,
}

impl Mirror {
    pub(crate) fn new(max_objects: usize) -> Self {
        Self {
            objects: Map::default(),
            slots: Vec::new(),
            referrers: BTreeSet::new(),
            capacity: 2 * max_objects + 1024,
            history: 0,
            synced: false,
            notices: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn slot(&self, local: u32) -> Slot {
        self.slots.get(local as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn alive(&self, id: ObjectId) -> Option<&Mirrored> {
        self.objects.get(&id).filter(|object| object.alive)
    }

    #[inline]
    fn notify(&mut self, id: ObjectId, kind: usize, clock: Clock, news: News, registry: &Registry) {
        self.notices.push(Notice { id, kind: registry.objects[kind].id, tick: Tick(clock.tick), news });
    }

    /// The game has polled an object's `Changed`, so the next change gives another. Returns the newest tick.
    #[inline]
    pub(crate) fn change_polled(&mut self, id: ObjectId) -> Option<Tick> {
        let object = self.objects.get_mut(&id)?;
        object.change_unpolled = false;
        Some(Tick(object.timeline.newest().clock.tick))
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

    /// A living object's root, whether this client owns it, and the tick of its newest update.
    pub(crate) fn status(&self, id: ObjectId) -> Option<(ObjectId, bool, Tick)> {
        self.alive(id).map(|object| (object.root, object.view().is_owner(), Tick(self.slot(object.local).tick)))
    }

    fn typed<'a, T: Replicated>(&self, id: ObjectId, registry: &'a Registry) -> Result<(&Mirrored, &'a Plan), Error> {
        let object = self.objects.get(&id).ok_or(Error::NoSuchObject(id))?;
        match &registry.objects[object.kind] {
            kind if kind.id == T::OBJECT_ID => Ok((object, &kind.plan)),
            _ => Err(Error::WrongType { object: id, expected: std::any::type_name::<T>() }),
        }
    }

    /// The object at a time on the server's clock, or else its newest version.
    pub(crate) fn get<T: Replicated>(&self, id: ObjectId, time: Option<Duration>, registry: &Registry) -> Option<T> {
        let (object, plan) = self.typed::<T>(id, registry).ok()?;
        let restore = |version: &Version| internal::restore::<T>(&version.state, &version.view.shown_fields(plan)).ok();
        let (current, next) = match time.filter(|_| registry.objects[object.kind].interpolates) {
            Some(time) => object.timeline.sample(time),
            None => (object.timeline.newest(), None),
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
        let (version, mut changes) = (object.timeline.newest(), Vec::new());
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
