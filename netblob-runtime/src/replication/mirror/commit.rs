//! Stores the despawns and updates of a packet that has been accepted.

use std::collections::BTreeSet;

use bitvec::vec::BitVec;
use netblob_core::ObjectId;
use netblob_core::internal::{Place, Plan};

use super::references::for_each_reference;
use super::staged::{Piece, Section, Update};
use super::versions::{Timeline, Version};
use super::{Mirror, Mirrored, News, Slot};
use crate::error::{DisconnectReason, Violation};
use crate::registry::Registry;
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::tick::Clock;

const BROKEN: DisconnectReason = DisconnectReason::Violation(Violation::BrokenObject);

impl Mirror {
    /// Applies what the reader has parsed.
    pub(crate) fn commit(&mut self, section: &mut Section, registry: &Registry) -> Result<(), DisconnectReason> {
        let clock = section.clock;
        for &(local, reason) in &section.despawns {
            let slot = self.slot_mut(local)?;
            if clock.tick >= slot.tick {
                slot.tick = clock.tick;
                if let Some(root) = slot.root.take() {
                    self.despawn(root, reason, clock, registry);
                }
            }
        }
        for update in &section.updates {
            self.update(update, &mut section.pieces[update.pieces.clone()], clock, registry)?;
        }
        self.synced |= section.synced;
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
            require_values(&kind.plan, Some(old.view), update.view, piece)?;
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
        require_values(&registry.objects[piece.kind].plan, None, update.view, piece)?;
        let despawns_unpolled = match self.objects.get(&id) {
            Some(dead) => dead.despawns_unpolled,
            None if self.objects.len() < self.capacity => 0,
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

    fn slot_mut(&mut self, local: u32) -> Result<&mut Slot, DisconnectReason> {
        if local as usize >= self.capacity {
            return Err(DisconnectReason::TooManyObjects);
        }
        if self.slots.len() <= local as usize {
            self.slots.resize(local as usize + 1, Slot::default());
        }
        Ok(&mut self.slots[local as usize])
    }
}

/// A field that comes into view must come with its value, or the object could not be read.
fn require_values(plan: &Plan, old: Option<View>, view: View, piece: &Piece) -> Result<(), DisconnectReason> {
    let appears = |condition| view.shows(condition) && old.is_none_or(|old| !old.shows(condition));
    let lacking = plan.fields().iter().zip(&piece.mask).any(|(field, sent)| appears(field.condition) && !*sent);
    if lacking { Err(BROKEN) } else { Ok(()) }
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
