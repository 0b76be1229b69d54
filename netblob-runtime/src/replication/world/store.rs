//! The server's objects.
//!
//! Changes are staged, and a tick publishes them. So packets show whole ticks, whatever the game calls between writing
//! one packet and the next.

use std::ops::{Index, Range};

use bitvec::slice::BitSlice;
use netblob_core::internal::{self, Scratch, State};
use netblob_core::{ObjectId, Replicated};
use prefetch_index::prefetch_index;

use super::history::{History, Rhythm, Touch};
use super::past::{Gone, Past};
use super::shadow::{Life, Shadow};
use super::staging::{Staged, Staging};
use crate::error::Error;
use crate::registry::Registry;
use crate::replication::format::view::View;
use crate::replication::handle::UpdateRate;
use crate::replication::ids::{PeerIndex, Slot};
use crate::tick::Tick;

/// Which fields a sync looks at.
pub(crate) type Fields<'a> = Option<&'a BitSlice>;

/// A root that a tick has news of, and the conditions under which a connection gets it.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub(crate) root: Slot,
    pub(crate) conditions: View,
}

pub(crate) struct Store {
    /// The last tick published.
    tick: Tick,
    shadows: Vec<Shadow>,
    history: History,
    past: Option<Box<Past>>,
    free: Vec<Slot>,
    max_objects: usize,
    staging: Staging,
    work: State,
    scratch: Scratch,
}

impl Index<Slot> for Store {
    type Output = Shadow;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Shadow {
        &self.shadows[slot]
    }
}

impl Store {
    pub(crate) fn new(history: u16, max_objects: usize, rewind_ticks: Option<u64>) -> Self {
        Self {
            tick: Tick::default(),
            shadows: Vec::new(),
            history: History::new(history),
            past: rewind_ticks.map(|ticks| Box::new(Past::new(ticks))),
            free: Vec::new(),
            max_objects,
            staging: Staging::default(),
            work: State::default(),
            scratch: Scratch::default(),
        }
    }

    #[inline]
    pub(crate) fn tick(&self) -> Tick {
        self.tick
    }

    #[inline]
    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn past(&self) -> Option<&Past> {
        self.past.as_deref()
    }

    pub(crate) fn past_mut(&mut self) -> Option<&mut Past> {
        self.past.as_deref_mut()
    }

    /// Notes, for rewinds, that the coming tick gives a root to a connection or takes it away.
    #[inline]
    pub(crate) fn note_gain_or_loss(&mut self, peer: PeerIndex, root: Slot, was_held: bool) {
        // Before its first tick nobody can have held it.
        if let Some(past) = self.past.as_mut().filter(|_| self.shadows[root].born <= self.tick) {
            past.add_gain_or_loss(peer, self.shadows[root].id, self.tick.next(), was_held);
        }
    }

    /// How many slots there are, free ones included.
    pub(crate) fn slots(&self) -> usize {
        self.shadows.len()
    }

    /// An object that packets may still show.
    #[inline]
    pub(crate) fn lookup(&self, id: ObjectId) -> Option<&Shadow> {
        self.shadows.get(id.index() as usize).filter(|shadow| shadow.id == id && shadow.life != Life::Free)
    }

    /// An object that the game may still use.
    #[inline]
    pub(crate) fn get(&self, id: ObjectId) -> Result<&Shadow, Error> {
        self.lookup(id).filter(|shadow| shadow.is_alive()).ok_or(Error::NoSuchObject(id))
    }

    /// A root and its subobjects, published or not.
    pub(crate) fn family(&self, root: Slot) -> impl Iterator<Item = &Shadow> + Clone {
        std::iter::once(&self[root]).chain(self[root].members.iter().map(|&slot| &self[slot]))
    }

    /// A root and those of its subobjects that the last tick shows.
    pub(crate) fn published_family(&self, root: Slot) -> impl Iterator<Item = &Shadow> {
        self.family(root).filter(|shadow| shadow.born <= self.tick)
    }

    /// Whether anything that a view shows of a root or its subobjects has changed since a tick.
    pub(crate) fn has_changed_since(&self, root: Slot, tick: Tick, view: View, registry: &Registry) -> bool {
        let has_changed = |shadow: &Shadow| {
            let mut fields = registry.objects[shadow.kind].plan.fields().iter().zip(&shadow.touches);
            shadow.born > tick || fields.any(|(field, touch)| touch.tick > tick && view.follows(field.condition))
        };
        self[root].has_lost_members_since(tick) || self.published_family(root).any(has_changed)
    }

    pub(crate) fn insert<T: Replicated>(
        &mut self,
        value: &T,
        root: Option<Slot>,
        registry: &Registry,
    ) -> Result<ObjectId, Error> {
        let kind = registry.object_index::<T>()?;
        let plan = &registry.objects[kind].plan;
        let mut state = plan.blank();
        internal::capture(value, None, &mut state, &mut self.scratch)?;
        let id = match self.free.pop() {
            Some(slot) => ObjectId::from_parts(slot.index() as u32, self[slot].id.generation() + 1),
            None if self.shadows.len() < self.max_objects => ObjectId::from_parts(self.shadows.len() as u32, 0),
            None => return Err(Error::TooManyObjects(self.max_objects)),
        };
        let (slot, born) = (Slot::of(id), self.tick.next());
        let shadow = Shadow {
            id,
            kind,
            root: root.unwrap_or(slot),
            life: Life::Alive,
            staged: None,
            state,
            touches: vec![Touch::first(born); plan.fields().len()],
            born,
            teleported: self.tick,
            addressed: self.tick,
            last_shown: self.tick,
            flush: born,
            members: Vec::new(),
            removals: None,
            rate: UpdateRate::EVERY_TICK,
        };
        slot.put(&mut self.shadows, shadow);
        if let Some(root) = root {
            self.shadows[root].members.push(slot);
            self.flush(root);
        }
        Ok(id)
    }

    /// Returns the old rate.
    pub(crate) fn set_rate(&mut self, root: Slot, rate: UpdateRate) -> UpdateRate {
        std::mem::replace(&mut self.shadows[root].rate, rate)
    }

    /// Makes the next tick publish whatever is staged for a root and its subobjects. Says whether that is news.
    pub(crate) fn flush(&mut self, root: Slot) -> bool {
        std::mem::replace(&mut self.shadows[root].flush, self.tick.next()) != self.tick.next()
    }

    /// Notes that an object is given an attachment in the coming tick. Says whether it is the first.
    pub(crate) fn address(&mut self, slot: Slot) -> bool {
        std::mem::replace(&mut self.shadows[slot].addressed, self.tick.next()) != self.tick.next()
    }

    /// Makes the handles of an object and its subobjects stale.
    pub(crate) fn kill(&mut self, slot: Slot) {
        self.flush(self[slot].root);
        for member in self[slot].members.clone().into_iter().chain([slot]) {
            self.shadows[member].life = Life::Dying;
        }
    }

    /// Has the coming tick still show a subobject that is being despawned, if it has changed since the last. Only
    /// fields that everyone gets count, as the delay would give away a change to any other.
    pub(crate) fn show_last_change(&mut self, slot: Slot, registry: &Registry) {
        let shadow = &self[slot];
        let fields = registry.objects[shadow.kind].plan.fields().iter();
        let mut common = fields.filter(|field| View::ALWAYS.follows(field.condition));
        if shadow.born <= self.tick && common.any(|field| field.place.differs(&shadow.state, self.latest(shadow))) {
            self.shadows[slot].last_shown = self.tick.next();
        }
    }

    /// Frees a dying root and its subobjects, which have nothing staged.
    pub(crate) fn remove_root(&mut self, root: Slot) {
        for slot in std::mem::take(&mut self.shadows[root].members).into_iter().chain([root]) {
            self.free_slot(slot);
        }
    }

    /// Frees a dying subobject. Says whether it is its root's first in this tick, after the last of which
    /// [`Store::drop_removed_members`] is due.
    pub(crate) fn remove_member(&mut self, slot: Slot) -> bool {
        self.free_slot(slot);
        let (id, root) = (self[slot].id, self[slot].root);
        let is_first = !self[root].has_lost_members_since(Tick(self.tick.0 - 1));
        self.shadows[root].removals.get_or_insert_default().add(id, self.tick, self.history.ticks());
        is_first
    }

    pub(crate) fn drop_removed_members(&mut self, root: Slot) {
        let mut members = std::mem::take(&mut self.shadows[root].members);
        members.retain(|&slot| self[slot].life != Life::Free);
        self.shadows[root].members = members;
    }

    fn free_slot(&mut self, slot: Slot) {
        let Shadow { id: root, rate, .. } = self[self[slot].root];
        let shadow = &mut self.shadows[slot];
        shadow.life = Life::Free;
        let state = std::mem::take(&mut shadow.state);
        if let Some(past) = &mut self.past {
            let (kind, born, touches) = (shadow.kind, shadow.born, std::mem::take(&mut shadow.touches));
            past.add_gone(shadow.id, Gone { kind, root, state, touches, born, ended: self.tick, rate });
        }
        // A slot whose generations are used up is retired, so that no ID ever comes back.
        if shadow.id.generation() < u32::MAX {
            self.free.push(slot);
        }
    }

    /// The newest state that the game has given an object.
    #[inline]
    pub(crate) fn latest<'a>(&'a self, shadow: &'a Shadow) -> &'a State {
        shadow.staged.map_or(&shadow.state, |at| &self.staging.entries()[at as usize].state)
    }

    /// Quantizes the chosen fields, and stages them if any differs. An error leaves the object as it was.
    #[inline]
    pub(crate) fn capture<T: Replicated>(&mut self, slot: Slot, value: &T, fields: Fields<'_>) -> Result<(), Error> {
        let shadow = &mut self.shadows[slot];
        let latest = shadow.staged.map_or(&shadow.state, |at| &self.staging.entries()[at as usize].state);
        self.work.copy_from(latest.as_ref());
        internal::capture(value, fields, &mut self.work, &mut self.scratch)?;
        if self.work != *latest {
            let at = *shadow.staged.get_or_insert_with(|| self.staging.add(slot));
            std::mem::swap(&mut self.staging.entries_mut()[at as usize].state, &mut self.work);
        }
        Ok(())
    }

    pub(crate) fn force(&mut self, slot: Slot, handles: Range<usize>) {
        let forced = &mut self.stage(slot).forced;
        if !forced.contains(&handles) {
            forced.push(handles);
        }
    }

    pub(crate) fn teleport(&mut self, slot: Slot) {
        for slot in self[slot].members.clone().into_iter().chain([slot]) {
            if self[slot].is_alive() {
                self.stage(slot).teleported = true;
            }
        }
    }

    fn stage(&mut self, slot: Slot) -> &mut Staged {
        let shadow = &mut self.shadows[slot];
        let is_new = shadow.staged.is_none();
        let at = *shadow.staged.get_or_insert_with(|| self.staging.add(slot));
        let staged = &mut self.staging.entries_mut()[at as usize];
        if is_new {
            staged.state.copy_from(shadow.state.as_ref());
        }
        staged
    }

    /// Asks for the shadow of an object that is read `later`, and for what that of one which is read `soon` points to.
    #[inline]
    pub(crate) fn prefetch(&self, soon: Slot, later: Slot) {
        prefetch_index(std::slice::from_ref(&self[later].touches), 0);
        prefetch_index(std::slice::from_ref(&self[later].state), 0);
        prefetch_index(std::slice::from_ref(&self[later].kind), 0);
        self[soon].touches.chunks(64 / size_of::<Touch>()).for_each(|line| prefetch_index(line, 0));
        prefetch_index(&self[soon].state.words, 0);
    }

    /// Starts the next tick with the staged changes whose turn it is, and lists them.
    pub(crate) fn publish(&mut self, registry: &Registry, changes: &mut Vec<Change>) {
        self.tick = self.tick.next();
        let mut kept = 0;
        for at in 0..self.staging.entries().len() {
            if let Some([soon, .., later]) = self.staging.entries().get(at + 4..at + 8) {
                self.prefetch(soon.slot, later.slot);
            }
            let slot = self.staging.entries()[at].slot;
            let root = &self[self[slot].root];
            if root.flush == self.tick || root.has_turn(self.tick) {
                let rhythm = Rhythm { period: root.rate.0, phase: root.root.phase() };
                changes.push(Change { root: root.root, conditions: self.commit(at, rhythm, registry) });
            } else {
                self.staging.entries_mut().swap(kept, at);
                self.shadows[slot].staged = Some(kept as u32);
                kept += 1;
            }
        }
        self.staging.truncate(kept);
        self.history.end_tick();
        self.past.iter_mut().for_each(|past| past.end_tick(self.tick));
    }

    /// Returns the conditions of the fields that changed.
    fn commit(&mut self, at: usize, rhythm: Rhythm, registry: &Registry) -> View {
        let staged = &mut self.staging.entries_mut()[at];
        let shadow = &mut self.shadows[staged.slot];
        let mut changed = View::NONE;
        let fields = registry.objects[shadow.kind].plan.fields();
        for (handle, (field, touch)) in fields.iter().zip(&mut shadow.touches).enumerate() {
            let forced = staged.forced.iter().any(|handles| handles.contains(&handle));
            if forced || field.place.differs(&shadow.state, &staged.state) {
                self.history.replace(touch, &field.place, &shadow.state, self.tick, rhythm);
                changed |= View::of(field.condition);
            }
        }
        // Copied rather than swapped, so that pooled buffers keep the size of the largest type and never grow again.
        shadow.state.copy_from(staged.state.as_ref());
        staged.state.shared.clear();
        staged.forced.clear();
        if std::mem::take(&mut staged.teleported) {
            shadow.teleported = self.tick;
            self.past.iter_mut().for_each(|past| past.add_jump(shadow.id, self.tick));
        }
        shadow.staged = None;
        changed
    }
}
