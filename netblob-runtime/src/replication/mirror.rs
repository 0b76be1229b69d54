//! The client's copy of the objects, and the notices that their changes give.

use std::collections::BTreeSet;
use std::time::Duration;

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Export, Place, Plan, State};
use netblob_core::{NetTypeId, ObjectId, Replicated};

use super::handle::DespawnReason;
use super::reader::{Piece, Reader, Update};
use super::timeline::{Timeline, Version};
use super::view::View;
use crate::Map;
use crate::error::{DisconnectReason, Error, Violation};
use crate::registry::Registry;
use crate::tick::{Clock, Tick};

const BROKEN: DisconnectReason = DisconnectReason::Violation(Violation::BrokenObject);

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
    arrived: BitVec<u64>,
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
    max_objects: usize,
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
            max_objects,
            history: 0,
            synced: false,
            notices: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn slot(&self, local: u32) -> Slot {
        self.slots.get(local as usize).copied().unwrap_or_default()
    }

    fn slot_mut(&mut self, local: u32) -> Result<&mut Slot, DisconnectReason> {
        // Numbers stay taken until their despawns are acknowledged, so there are more of them than objects.
        if local as usize / 2 >= self.max_objects.max(512) {
            return Err(DisconnectReason::TooManyObjects);
        }
        if self.slots.len() <= local as usize {
            self.slots.resize(local as usize + 1, Slot::default());
        }
        Ok(&mut self.slots[local as usize])
    }

    #[inline]
    pub(super) fn alive(&self, id: ObjectId) -> Option<&Mirrored> {
        self.objects.get(&id).filter(|object| object.alive)
    }

    /// Applies what the reader has parsed.
    pub(crate) fn commit(&mut self, reader: &mut Reader, registry: &Registry) -> Result<(), DisconnectReason> {
        let clock = reader.clock;
        for &(local, reason) in &reader.despawns {
            let slot = self.slot_mut(local)?;
            if clock.tick >= slot.tick {
                slot.tick = clock.tick;
                if let Some(root) = slot.root.take() {
                    self.despawn(root, reason, clock, registry);
                }
            }
        }
        for update in &reader.updates {
            self.update(update, &mut reader.pieces[update.pieces.clone()], clock, registry)?;
        }
        self.synced |= reader.synced;
        Ok(())
    }

    fn update(
        &mut self,
        update: &Update,
        pieces: &mut [Piece],
        clock: Clock,
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let root = pieces[0].id;
        let slot = self.slot_mut(update.local)?;
        if clock.tick <= slot.tick || slot.root.is_some_and(|held| held != root) {
            return Err(BROKEN);
        }
        *slot =
            Slot { root: Some(root), tick: clock.tick, born: if slot.root.is_some() { slot.born } else { clock.tick } };
        // Only an absolute update can change the view.
        let old_view = update.baseline.map_or_else(|| self.alive(root).map(Mirrored::view), |_| Some(update.view));
        if let Some(members) = &update.members {
            self.keep_members(root, members, clock, registry);
        }
        for piece in &mut *pieces {
            self.store(piece, root, update, clock, registry)?;
        }
        if old_view.is_some_and(|old| old != update.view) {
            self.spread_view(root, update, clock, registry)?;
        }
        if old_view.is_some_and(View::is_owner) != update.view.is_owner() {
            self.notify(root, pieces[0].kind, clock, News::Owned(update.view.is_owner()), registry);
        }
        Ok(())
    }

    fn keep_members(&mut self, root: ObjectId, members: &[ObjectId], clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get_mut(&root).filter(|object| !object.members.is_empty()) else { return };
        let members: BTreeSet<_> = members.iter().collect();
        for gone in object.members.extract_if(.., |id| !members.contains(id)).collect::<Vec<_>>() {
            self.despawn(gone, DespawnReason::Despawned, clock, registry);
        }
    }

    /// Gives a new view to the subobjects that the update had no fields for, which hides some of theirs.
    fn spread_view(
        &mut self,
        root: ObjectId,
        update: &Update,
        clock: Clock,
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        for id in self.alive(root).map(|root| root.members.clone()).unwrap_or_default() {
            if let Some(member) = self.alive(id).filter(|member| member.view() != update.view) {
                let (state, mask) =
                    (member.timeline.newest().state.clone(), BitVec::repeat(false, member.arrived.len()));
                let mut piece = Piece { id, kind: member.kind, state, mask, motion: Default::default() };
                self.store(&mut piece, root, update, clock, registry)?;
            }
        }
        Ok(())
    }

    fn store(
        &mut self,
        piece: &mut Piece,
        root: ObjectId,
        update: &Update,
        clock: Clock,
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let kind = &registry.objects[piece.kind];
        let Some(object) = self.objects.get_mut(&piece.id).filter(|object| object.alive) else {
            return self.spawn(piece, root, update, clock, registry);
        };
        let old = object.timeline.newest();
        if (object.kind, object.root, object.local) != (piece.kind, root, update.local) || old.clock.tick >= clock.tick
        {
            return Err(BROKEN);
        }
        if update.baseline.is_none() || piece.id != root {
            reconcile(&kind.plan, old, update.view, piece);
        }
        object.timeline.push(clock, update.view, std::mem::take(&mut piece.state), piece.motion);
        // The server's baselines only advance, and it sends no difference from a value that its history has dropped.
        let needed =
            update.baseline.filter(|_| !kind.interpolates).unwrap_or(0).max(clock.tick.saturating_sub(self.history));
        piece.state = object.timeline.forget_until(needed).unwrap_or_default();
        if piece.mask.not_any() {
            return Ok(());
        }
        object.arrived |= &piece.mask;
        if !std::mem::replace(&mut object.change_unpolled, true) {
            self.notify(piece.id, piece.kind, clock, News::Changed, registry);
        }
        if kind.has_exports && piece.mask.iter_ones().any(|handle| kind.plan.fields()[handle].has_exports) {
            self.index_references(piece.id, clock, registry);
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        piece: &mut Piece,
        root: ObjectId,
        update: &Update,
        clock: Clock,
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let id = piece.id;
        let despawns_unpolled = match self.objects.get(&id) {
            Some(dead) => dead.despawns_unpolled,
            None if self.objects.len() < self.max_objects => 0,
            None => return Err(DisconnectReason::TooManyObjects),
        };
        let object = Mirrored {
            kind: piece.kind,
            timeline: Timeline::new(clock, update.view, std::mem::take(&mut piece.state)),
            root,
            local: update.local,
            members: Vec::new(),
            arrived: BitVec::repeat(true, piece.mask.len()),
            references: Vec::new(),
            alive: true,
            change_unpolled: false,
            despawns_unpolled,
        };
        self.objects.insert(id, object);
        if let Some(root) = self.objects.get_mut(&root).filter(|_| id != root) {
            root.members.push(id);
        }
        self.notify(id, piece.kind, clock, News::Spawned { root: (id != root).then_some(root) }, registry);
        for holder in self.referrers_of(id).collect::<Vec<_>>() {
            self.notify(holder, self.objects[&holder].kind, clock, News::Resolved { target: id }, registry);
        }
        if registry.objects[piece.kind].has_exports {
            self.index_references(id, clock, registry);
        }
        Ok(())
    }

    fn referrers_of(&self, target: ObjectId) -> impl Iterator<Item = ObjectId> {
        let all = (target, ObjectId::from_parts(0, 0))..=(target, ObjectId::from_parts(u32::MAX, u32::MAX));
        self.referrers.range(all).map(|&(_, holder)| holder)
    }

    /// Brings `referrers` up to date for an object, and reports references that had been withheld and now resolve.
    fn index_references(&mut self, id: ObjectId, clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        let (kind, Version { state, view, .. }) = (object.kind, object.timeline.newest());
        let mut now = Vec::new();
        for field in
            registry.objects[kind].plan.fields().iter().filter(|field| object.alive && view.shows(field.condition))
        {
            for_each_reference(state, &field.place, |target| now.push(target));
        }
        now.sort_unstable();
        now.dedup();
        let before = std::mem::replace(&mut object.references, now.clone());
        for target in before.iter().filter(|target| now.binary_search(target).is_err()).flatten() {
            self.referrers.remove(&(*target, id));
        }
        for &target in now.iter().flatten() {
            if self.referrers.insert((target, id)) && before.first() == Some(&None) && self.alive(target).is_some() {
                self.notify(id, kind, clock, News::Resolved { target }, registry);
            }
        }
    }

    fn despawn(&mut self, id: ObjectId, reason: DespawnReason, clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        object.alive = false;
        object.despawns_unpolled += 1;
        let kind = object.kind;
        for member in std::mem::take(&mut object.members) {
            self.despawn(member, reason, clock, registry);
        }
        self.index_references(id, clock, registry);
        self.notify(id, kind, clock, News::Despawned(reason), registry);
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

/// Settles what an update that may be absolute leaves open. A field that it hides counts as arrived. A field that
/// this client gets only once keeps its first value when the spawn is repeated, unless that lacked a reference.
fn reconcile(plan: &Plan, old: &Version, view: View, piece: &mut Piece) {
    for (handle, field) in plan.fields().iter().enumerate() {
        if old.view.shows(field.condition) != view.shows(field.condition) {
            piece.mask.set(handle, true);
        } else if piece.mask[handle] && !view.follows(field.condition) {
            let mut withheld = false;
            for_each_reference(&old.state, &field.place, |target| withheld |= target.is_none());
            piece.mask.set(handle, withheld);
            match &field.place {
                _ if withheld => {}
                Place::Words(range) => {
                    piece.state.words[range.clone()].copy_from_slice(&old.state.words[range.clone()])
                }
                Place::Shared(index) => piece.state.shared[*index] = old.state.shared[*index].clone(),
            }
        }
    }
}

fn for_each_reference(state: &State, place: &Place, mut visit: impl FnMut(Option<ObjectId>)) {
    if let Place::Shared(index) = place {
        state.shared[*index].for_each_export(|export| {
            if let Export::Ref(reference) = export {
                visit(reference.id());
            }
        });
    }
}
