//! Stores the despawns and updates of a packet that has been accepted.

use netblob_core::ObjectId;
use netblob_core::internal::{FieldSet, Plan, State};

use super::past::Ended;
use super::references::for_each_reference;
use super::staged::{Despawn, Members, Piece, Update};
use super::transition::{self, Transition};
use super::versions::{Version, Versions};
use super::{Binding, Mirror, Mirrored, News};
use crate::error::{DisconnectReason, Violation};
use crate::registry::Registry;
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use crate::tick::{Clock, Tick};

const BROKEN: DisconnectReason = DisconnectReason::Violation(Violation::BrokenObject);

/// How an object leaves.
#[derive(Clone, Copy)]
struct End {
    reason: DespawnReason,
    /// That of the update which tells of it.
    clock: Clock,
    at: Tick,
    /// The last tick at which its state is known.
    known: Tick,
}

/// An update, with what was known of its root before it.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    update: &'a Update,
    root: ObjectId,
    known_before: Tick,
}

impl Mirror {
    pub(super) fn commit_despawn(&mut self, despawn: &Despawn, registry: &Registry) -> Result<(), DisconnectReason> {
        let binding = self.binding_mut(despawn.replica)?;
        if despawn.clock.tick >= binding.tick {
            binding.tick = despawn.clock.tick;
            if let Some(root) = binding.root.take() {
                let tick = despawn.clock.tick;
                let end = End { reason: despawn.reason, clock: despawn.clock, at: tick, known: tick };
                self.despawn(root, end, registry);
            }
        }
        Ok(())
    }

    /// A packet may have a despawn twice, and then the second is passed over.
    pub(super) fn commit_last_state(
        &mut self,
        update: &Update,
        pieces: &mut [Piece],
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let binding = self.binding(update.replica);
        let is_news = binding.root.is_some() && update.clock.tick > binding.tick;
        if is_news { self.commit_update(update, pieces, registry) } else { Ok(()) }
    }

    pub(super) fn commit_update(
        &mut self,
        update: &Update,
        pieces: &mut [Piece],
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let (root, clock) = (pieces[0].id, update.clock);
        let arrival = Arrival { update, root, known_before: self.binding(update.replica).tick.max(self.known) };
        let binding = self.binding_mut(update.replica)?;
        if clock.tick <= binding.tick || binding.root.is_some_and(|held| held != root) {
            return Err(BROKEN);
        }
        let born = if binding.root.is_some() { binding.born } else { clock.tick };
        let may_change_members = update.members.is_some() || pieces.iter().any(|piece| piece.born.is_some());
        let members_changed = if may_change_members { clock.tick } else { binding.members_changed };
        *binding = Binding { root: Some(root), tick: clock.tick, born, members_changed };
        // Only an absolute update can change the view.
        let old_view = update.baseline.map_or_else(|| self.alive(root).map(Mirrored::view), |_| Some(update.view));
        if let Some(members) = &update.members {
            self.remove_members(members, arrival, registry);
        }
        // A root that only holds subobjects needs no version for each of their changes.
        let is_bare = update.baseline.is_some() && registry.objects[pieces[0].kind].plan.fields().is_empty();
        for piece in &mut pieces[usize::from(is_bare)..] {
            self.store(piece, arrival, registry)?;
        }
        // Between two absolute updates the view may have changed and changed back, which a scene has to allow for.
        let may_have_missed_views = update.baseline.is_none() && clock.tick > arrival.known_before.next();
        if old_view.is_some_and(|old| old != update.view || (may_have_missed_views && self.kept.for_scenes.is_some())) {
            self.spread_view(arrival, registry)?;
        }
        if old_view.is_some_and(View::is_owner) != update.view.is_owner() {
            self.notify(root, pieces[0].kind, clock, News::Owned(update.view.is_owner()), registry);
        }
        Ok(())
    }

    fn remove_members(&mut self, members: &Members, arrival: Arrival<'_>, registry: &Registry) {
        let Arrival { update, root, known_before: known } = arrival;
        let Some(object) = self.objects.get_mut(&root).filter(|object| !object.members.is_empty()) else { return };
        let (Members::Gone(listed) | Members::Remaining(listed)) = members;
        let mut listed = listed.to_vec();
        listed.sort_unstable();
        let has_gone = |id: &mut ObjectId| listed.binary_search(id).is_ok() == matches!(members, Members::Gone(_));
        for gone in object.members.extract_if(.., has_gone).collect::<Vec<_>>() {
            let end = End { reason: DespawnReason::Despawned, clock: update.clock, at: update.last_removal, known };
            self.despawn(gone, end, registry);
        }
    }

    /// Gives a new view to the subobjects that the update had no fields for, which hides some of theirs.
    fn spread_view(&mut self, arrival: Arrival<'_>, registry: &Registry) -> Result<(), DisconnectReason> {
        let Arrival { update, root, .. } = arrival;
        for id in self.alive(root).map(|root| root.members.clone()).unwrap_or_default() {
            if let Some(member) =
                self.alive(id).filter(|member| member.versions.newest().clock.tick < update.clock.tick)
            {
                let mut piece = Piece::new(id, member.kind, State::default());
                piece.state.copy_from(member.versions.newest().state);
                self.store(&mut piece, arrival, registry)?;
            }
        }
        Ok(())
    }

    fn store(&mut self, piece: &mut Piece, arrival: Arrival<'_>, registry: &Registry) -> Result<(), DisconnectReason> {
        let Arrival { update, root, known_before } = arrival;
        let (kind, clock) = (&registry.objects[piece.kind], update.clock);
        let Some(object) = self.objects.get_mut(&piece.id).filter(|object| object.alive) else {
            return self.spawn(piece, root, update, registry);
        };
        let old = object.versions.newest();
        if (object.kind, object.root, object.replica) != (piece.kind, root, update.replica)
            || old.clock.tick >= clock.tick
        {
            return Err(BROKEN);
        }
        if update.baseline.is_none() || piece.born.is_some() {
            require_values(&kind.plan, Some(old.view), update.view, piece)?;
            reconcile(&kind.plan, old, update.view, piece);
        }
        let transition = Transition::new(old.clock, clock, known_before, piece, self.kept.for_scenes.is_some());
        let known = known_before.max(old.clock.tick);
        // The server's baselines only advance, and it sends no difference from a value that its history has dropped.
        let oldest = clock.tick - self.history;
        let needed = update.baseline.filter(|_| !kind.interpolates).map_or(oldest, |baseline| baseline.max(oldest));
        let expired = Clock { tick: needed, nanos: self.kept.earliest(kind.interpolates, clock) };
        object.versions.push(clock, update.view, &mut piece.state, transition, expired);
        if self.kept.for_scenes.is_some() {
            self.motion.extend(transition.blend_ticks());
            object.versions.add_switches(transition::switches(piece, known, clock.tick));
        }
        if piece.mask.is_empty() {
            return Ok(());
        }
        object.arrived.add_all(&piece.mask);
        if !std::mem::replace(&mut object.change_unpolled, true) {
            self.notify(piece.id, piece.kind, clock, News::Changed, registry);
        }
        if piece.mask.meets(&kind.fields_with_exports) {
            self.index_references(piece.id, clock, registry);
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        piece: &mut Piece,
        root: ObjectId,
        update: &Update,
        registry: &Registry,
    ) -> Result<(), DisconnectReason> {
        let (id, clock, born) = (piece.id, update.clock, piece.born.unwrap_or(update.clock.tick));
        let kind = &registry.objects[piece.kind];
        require_values(&kind.plan, None, update.view, piece)?;
        let despawns_unpolled = match self.objects.get(&id) {
            Some(dead) => dead.despawns_unpolled,
            None if self.objects.len() < self.capacity => 0,
            None => return Err(DisconnectReason::TooManyObjects),
        };
        let object = Mirrored {
            kind: piece.kind,
            born,
            versions: Versions::new(clock, update.view, std::mem::take(&mut piece.state)),
            root,
            replica: update.replica,
            members: Vec::new(),
            arrived: (0..kind.plan.fields().len()).collect(),
            // Room for one in each field, so that setting it later allocates nothing.
            references: Vec::with_capacity(kind.fields_with_exports.handles().count()),
            alive: true,
            change_unpolled: false,
            despawns_unpolled,
        };
        self.objects.insert(id, object);
        if let Some(root) = self.objects.get_mut(&root).filter(|_| id != root) {
            root.members.push(id);
        }
        self.notify(id, piece.kind, clock, News::Spawned { root: (id != root).then_some(root), at: born }, registry);
        for holder in self.referrers.of(id) {
            self.notify(holder, self.objects[&holder].kind, clock, News::Resolved { target: id }, registry);
        }
        if kind.has_exports {
            self.index_references(id, clock, registry);
        }
        Ok(())
    }

    fn despawn(&mut self, id: ObjectId, end: End, registry: &Registry) {
        let End { reason, clock, known, .. } = end;
        let Some(object) = self.objects.get_mut(&id) else { return };
        object.alive = false;
        object.despawns_unpolled += 1;
        let (kind, root, at) = (object.kind, object.root, end.at.max(object.born));
        if self.kept.for_scenes.is_some() {
            let life = Ended { kind, root, ticks: object.born..at, known, versions: object.versions.take() };
            self.past.add(id, life, clock.nanos);
        }
        for member in std::mem::take(&mut object.members) {
            self.despawn(member, end, registry);
        }
        self.index_references(id, clock, registry);
        self.notify(id, kind, clock, News::Despawned { reason, at }, registry);
    }

    fn binding_mut(&mut self, replica: ReplicaId) -> Result<&mut Binding, DisconnectReason> {
        if replica.index() >= self.capacity {
            return Err(DisconnectReason::TooManyObjects);
        }
        if self.bindings.len() <= replica.index() {
            self.bindings.resize(replica.index() + 1, Binding::default());
        }
        Ok(&mut self.bindings[replica.index()])
    }
}

/// A field that comes into view must come with its value, or the object could not be read.
fn require_values(plan: &Plan, old: Option<View>, view: View, piece: &Piece) -> Result<(), DisconnectReason> {
    let appears = |condition| view.shows(condition) && old.is_none_or(|old| !old.shows(condition));
    let lacking = plan
        .fields()
        .iter()
        .enumerate()
        .any(|(handle, field)| appears(field.condition) && !piece.mask.contains(handle));
    if lacking { Err(BROKEN) } else { Ok(()) }
}

/// Settles what an update that may be absolute leaves open. A field that it hides counts as arrived. A field that
/// this client gets only once keeps its first value when the spawn is repeated, unless that lacked a reference.
fn reconcile(plan: &Plan, old: Version<'_>, view: View, piece: &mut Piece) {
    for (handle, field) in plan.fields().iter().enumerate() {
        if old.view.shows(field.condition) != view.shows(field.condition) {
            piece.mask.set(handle, true);
        } else if piece.mask.contains(handle) && !view.follows(field.condition) {
            let mut withheld = false;
            for_each_reference(old.state, &field.place, |target| withheld |= target.is_none());
            piece.mask.set(handle, withheld);
            if !withheld {
                field.place.copy(&mut piece.state, old.state);
            }
        }
    }
}
