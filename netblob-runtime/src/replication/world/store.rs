//! The server's one quantized copy of each object.
//!
//! Changes are staged, and a tick publishes them. So packets show whole ticks, whatever the game calls between writing
//! one packet and the next.

use std::ops::Range;

use bitvec::slice::BitSlice;
use netblob_core::internal::{self, Scratch, State};
use netblob_core::{ObjectId, Replicated};
use prefetch_index::prefetch_index;

use super::history::{self, History, Touch};
use crate::error::Error;
use crate::registry::Registry;
use crate::replication::format::view::View;
use crate::replication::handle::UpdateRate;

/// Which fields a sync looks at.
pub(crate) type Fields<'a> = Option<&'a BitSlice>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Alive,
    /// Despawned by the game. Packets still show it until the next tick.
    Dying,
    Free,
}

pub(in crate::replication) struct Shadow {
    pub(in crate::replication) id: ObjectId,
    pub(in crate::replication) kind: usize,
    /// The slot of its root, or its own.
    pub(in crate::replication) root: u32,
    life: Life,
    staged: Option<u32>,
    pub(in crate::replication) state: State,
    pub(in crate::replication) touches: Vec<Touch>,
    /// The tick that first shows it.
    pub(in crate::replication) born: u64,
    pub(in crate::replication) teleported: u64,
    /// The last tick in which it was given an attachment.
    pub(in crate::replication) addressed: u64,

    // The rest is used in roots only.
    /// Its subobjects, including those that the next tick will be the first to show.
    pub(in crate::replication) members: Vec<u32>,
    /// The last tick at which a subobject went.
    pub(in crate::replication) shrunk: u64,
    pub(in crate::replication) rate: UpdateRate,
    /// A tick that publishes it even if it is not its turn.
    pub(in crate::replication) flush: u64,
}

impl Shadow {
    pub(in crate::replication) fn is_alive(&self) -> bool {
        self.life == Life::Alive
    }

    pub(in crate::replication) fn has_turn(&self, tick: u64) -> bool {
        self.rate == UpdateRate::EVERY_TICK || (tick + u64::from(self.root)).is_multiple_of(self.rate.0.into())
    }
}

#[derive(Default)]
struct Staged {
    slot: u32,
    state: State,
    forced: Vec<Range<usize>>,
    teleported: bool,
}

pub(in crate::replication) struct Store {
    /// The last tick published.
    pub(in crate::replication) tick: u64,
    pub(in crate::replication) shadows: Vec<Shadow>,
    pub(in crate::replication) history: History,
    free: Vec<u32>,
    max_objects: usize,
    /// The first `staged_len` are in use. The rest keep their buffers.
    staged: Vec<Staged>,
    staged_len: usize,
    work: State,
    scratch: Scratch,
}

impl Store {
    pub(in crate::replication) fn new(history: u16, max_objects: usize) -> Self {
        Self {
            tick: 0,
            shadows: Vec::new(),
            history: History::new(history),
            free: Vec::new(),
            max_objects,
            staged: Vec::new(),
            staged_len: 0,
            work: State::default(),
            scratch: Scratch::default(),
        }
    }

    /// An object that packets may still show.
    #[inline]
    pub(in crate::replication) fn lookup(&self, id: ObjectId) -> Option<&Shadow> {
        self.shadows.get(id.index() as usize).filter(|shadow| shadow.id == id && shadow.life != Life::Free)
    }

    /// An object that the game may still use.
    #[inline]
    pub(in crate::replication) fn get(&self, id: ObjectId) -> Result<&Shadow, Error> {
        self.lookup(id).filter(|shadow| shadow.is_alive()).ok_or(Error::NoSuchObject(id))
    }

    pub(in crate::replication) fn insert<T: Replicated>(
        &mut self,
        value: &T,
        root: Option<u32>,
        registry: &Registry,
    ) -> Result<ObjectId, Error> {
        let kind = registry.object_index::<T>()?;
        let plan = &registry.objects[kind].plan;
        let mut state = plan.blank();
        internal::capture(value, None, &mut state, &mut self.scratch)?;
        let id = match self.free.pop() {
            Some(slot) => ObjectId::from_parts(slot, self.shadows[slot as usize].id.generation() + 1),
            None if self.shadows.len() < self.max_objects => ObjectId::from_parts(self.shadows.len() as u32, 0),
            None => return Err(Error::TooManyObjects(self.max_objects)),
        };
        let born = self.tick + 1;
        let shadow = Shadow {
            id,
            kind,
            root: root.unwrap_or(id.index()),
            life: Life::Alive,
            staged: None,
            state,
            touches: vec![Touch::first(born); plan.fields().len()],
            born,
            teleported: 0,
            addressed: 0,
            members: Vec::new(),
            shrunk: 0,
            rate: UpdateRate::EVERY_TICK,
            flush: born,
        };
        match self.shadows.get_mut(id.index() as usize) {
            Some(reused) => *reused = shadow,
            None => self.shadows.push(shadow),
        }
        if let Some(root) = root {
            self.shadows[root as usize].members.push(id.index());
            self.flush(root);
        }
        Ok(id)
    }

    /// Makes the next tick publish whatever is staged for a root and its subobjects.
    pub(in crate::replication) fn flush(&mut self, root: u32) {
        self.shadows[root as usize].flush = self.tick + 1;
    }

    /// Makes the handles of an object and its subobjects stale.
    pub(in crate::replication) fn kill(&mut self, slot: u32) {
        self.flush(self.shadows[slot as usize].root);
        for member in self.shadows[slot as usize].members.clone().into_iter().chain([slot]) {
            self.shadows[member as usize].life = Life::Dying;
        }
    }

    /// Frees a dying object and its subobjects, which have nothing staged.
    pub(in crate::replication) fn remove(&mut self, slot: u32) {
        for slot in std::mem::take(&mut self.shadows[slot as usize].members).into_iter().chain([slot]) {
            let shadow = &mut self.shadows[slot as usize];
            (shadow.life, shadow.state) = (Life::Free, State::default());
            // A slot whose generations are used up is retired, so that no ID ever comes back.
            if shadow.id.generation() < u32::MAX {
                self.free.push(slot);
            }
        }
    }

    pub(in crate::replication) fn drop_removed_members(&mut self, root: u32) {
        let mut members = std::mem::take(&mut self.shadows[root as usize].members);
        members.retain(|&slot| self.shadows[slot as usize].life != Life::Free);
        self.shadows[root as usize].members = members;
    }

    /// The newest state that the game has given an object.
    #[inline]
    pub(in crate::replication) fn latest(&self, slot: u32) -> &State {
        let shadow = &self.shadows[slot as usize];
        shadow.staged.map_or(&shadow.state, |at| &self.staged[at as usize].state)
    }

    /// Quantizes the chosen fields, and stages them if any differs. An error leaves the object as it was.
    #[inline]
    pub(in crate::replication) fn capture<T: Replicated>(
        &mut self,
        slot: u32,
        value: &T,
        fields: Fields<'_>,
    ) -> Result<(), Error> {
        let shadow = &self.shadows[slot as usize];
        let latest = shadow.staged.map_or(&shadow.state, |at| &self.staged[at as usize].state);
        history::copy(&mut self.work, latest);
        internal::capture(value, fields, &mut self.work, &mut self.scratch)?;
        if self.work != *latest {
            let at = self.reserve(slot);
            std::mem::swap(&mut self.staged[at].state, &mut self.work);
        }
        Ok(())
    }

    pub(in crate::replication) fn force(&mut self, slot: u32, handles: Range<usize>) {
        let forced = &mut self.stage(slot).forced;
        if !forced.contains(&handles) {
            forced.push(handles);
        }
    }

    pub(in crate::replication) fn teleport(&mut self, slot: u32) {
        for slot in self.shadows[slot as usize].members.clone().into_iter().chain([slot]) {
            if self.shadows[slot as usize].is_alive() {
                self.stage(slot).teleported = true;
            }
        }
    }

    fn stage(&mut self, slot: u32) -> &mut Staged {
        let fresh = self.shadows[slot as usize].staged.is_none();
        let at = self.reserve(slot);
        if fresh {
            history::copy(&mut self.staged[at].state, &self.shadows[slot as usize].state);
        }
        &mut self.staged[at]
    }

    #[inline]
    fn reserve(&mut self, slot: u32) -> usize {
        *self.shadows[slot as usize].staged.get_or_insert_with(|| {
            if self.staged_len == self.staged.len() {
                self.staged.push(Staged::default());
            }
            self.staged[self.staged_len].slot = slot;
            self.staged_len += 1;
            self.staged_len as u32 - 1
        }) as usize
    }

    /// Starts the next tick with the staged changes whose turn it is. Lists each one's root and changed conditions.
    pub(in crate::replication) fn publish(&mut self, registry: &Registry, changes: &mut Vec<(u32, View)>) {
        self.tick += 1;
        let mut kept = 0;
        for at in 0..self.staged_len {
            // A sync has just read the state, but not the rest of the shadow, nor its touches.
            if let Some([soon, .., later]) = self.staged[..self.staged_len].get(at + 4..at + 8) {
                prefetch_index(std::slice::from_ref(&self.shadows[later.slot as usize].touches), 0);
                let touches = &self.shadows[soon.slot as usize].touches;
                touches.chunks(64 / size_of::<Touch>()).for_each(|line| prefetch_index(line, 0));
            }
            let slot = self.staged[at].slot as usize;
            let root = &self.shadows[self.shadows[slot].root as usize];
            if root.flush == self.tick || root.has_turn(self.tick) {
                changes.push((root.root, self.commit(at, registry)));
            } else {
                self.staged.swap(kept, at);
                self.shadows[slot].staged = Some(kept as u32);
                kept += 1;
            }
        }
        self.staged_len = kept;
        self.history.end_tick();
    }

    fn commit(&mut self, at: usize, registry: &Registry) -> View {
        let staged = &mut self.staged[at];
        let shadow = &mut self.shadows[staged.slot as usize];
        let mut changed = View::NONE;
        let fields = registry.objects[shadow.kind].plan.fields();
        for (handle, (field, touch)) in fields.iter().zip(&mut shadow.touches).enumerate() {
            let forced = staged.forced.iter().any(|handles| handles.contains(&handle));
            if forced || history::differs(&field.place, &shadow.state, &staged.state) {
                self.history.replace(touch, &field.place, &shadow.state, self.tick);
                changed |= View::of(field.condition);
            }
        }
        // Copied rather than swapped, so that pooled buffers keep the size of the largest type and never grow again.
        history::copy(&mut shadow.state, &staged.state);
        staged.state.shared.clear();
        staged.forced.clear();
        if std::mem::take(&mut staged.teleported) {
            shadow.teleported = self.tick;
        }
        shadow.staged = None;
        changed
    }
}
