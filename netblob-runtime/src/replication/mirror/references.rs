//! Which objects refer to which, so that a reference is reported when it resolves.

use netblob_core::ObjectId;
use netblob_core::internal::{Export, Place, State, StateRef};

use super::versions::Version;
use super::{Mirror, News};
use crate::map::Map;
use crate::registry::Registry;
use crate::tick::Clock;

/// Who refers to each object. The holders of a target are a ring of links in one table, so a reference that changes
/// takes constant time and no allocation.
#[derive(Default)]
pub(super) struct Referrers {
    /// By target and holder. Each ring starts at the entry with no holder.
    links: Map<(ObjectId, Option<ObjectId>), Links>,
    /// What `links` was last made to hold.
    room: usize,
    /// For [`Mirror::index_references`].
    buffer: Vec<Option<ObjectId>>,
}

#[derive(Clone, Copy, Default)]
struct Links {
    previous: Option<ObjectId>,
    next: Option<ObjectId>,
}

impl Referrers {
    /// In rising order.
    pub(super) fn of(&self, target: ObjectId) -> Vec<ObjectId> {
        let after = |holder| self.links.get(&(target, holder))?.next;
        let mut holders: Vec<_> = std::iter::successors(after(None), |&holder| after(Some(holder))).collect();
        holders.sort_unstable();
        holders
    }

    fn links(&mut self, target: ObjectId, holder: Option<ObjectId>) -> &mut Links {
        self.links.entry((target, holder)).or_default()
    }

    fn add(&mut self, target: ObjectId, holder: ObjectId) {
        // A table that is over half full grows when removed entries clog it, which may be long after the frames are warm.
        if 2 * self.links.len() >= self.room {
            self.links.reserve(self.links.len() + 4);
            self.room = self.links.capacity();
        }
        let next = self.links(target, None).next.replace(holder);
        self.links(target, next).previous = Some(holder);
        self.links.insert((target, Some(holder)), Links { previous: None, next });
    }

    fn remove(&mut self, target: ObjectId, holder: ObjectId) {
        match self.links.remove(&(target, Some(holder))) {
            Some(Links { previous: None, next: None }) => _ = self.links.remove(&(target, None)),
            Some(Links { previous, next }) => {
                self.links(target, previous).next = next;
                self.links(target, next).previous = previous;
            }
            None => {}
        }
    }
}

impl Mirror {
    /// Brings `referrers` up to date for an object, and reports references that had been withheld and now resolve.
    pub(super) fn index_references(&mut self, id: ObjectId, clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get(&id) else { return };
        let (kind, Version { state, view, .. }) = (object.kind, object.versions.newest());
        let mut now = std::mem::take(&mut self.referrers.buffer);
        now.clear();
        for field in registry.objects[kind].plan.fields() {
            if object.alive && view.shows(field.condition) {
                for_each_reference(state, &field.place, |target| now.push(target));
            }
        }
        now.sort_unstable();
        now.dedup();
        if now != object.references {
            self.replace_references(id, &now, clock, registry);
        }
        self.referrers.buffer = now;
    }

    fn replace_references(&mut self, id: ObjectId, now: &[Option<ObjectId>], clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        let (kind, mut references) = (object.kind, std::mem::take(&mut object.references));
        let had_withheld = references.first() == Some(&None);
        missing_from(now, &references).for_each(|target| self.referrers.remove(target, id));
        for target in missing_from(&references, now) {
            self.referrers.add(target, id);
            if had_withheld && self.holds(target) {
                self.notify(id, kind, clock, News::Resolved { target }, registry);
            }
        }
        now.clone_into(&mut references);
        self.objects.entry(id).and_modify(|object| object.references = references);
    }
}

/// The `targets` that a `list` lacks. Both are sorted.
fn missing_from(list: &[Option<ObjectId>], targets: &[Option<ObjectId>]) -> impl Iterator<Item = ObjectId> {
    let mut list = list.iter().peekable();
    let is_missing = move |target: &&Option<ObjectId>| {
        while list.next_if(|other| other < target).is_some() {}
        list.peek() != Some(target)
    };
    targets.iter().filter(is_missing).flatten().copied()
}

pub(super) fn for_each_reference(state: StateRef<'_>, place: &Place, mut visit: impl FnMut(Option<ObjectId>)) {
    if let Place::Shared(index) = place {
        state.shared[*index].for_each_export(|export| {
            if let Export::Ref(reference) = export {
                visit(reference.id());
            }
        });
    }
}

/// Gives the references at these rising places of a field their targets. Says whether any lacked it, or gives `None` if a
/// place has no reference.
pub(super) fn resolve(state: &mut State, place: &Place, targets: &[(usize, ObjectId)]) -> Option<bool> {
    let Place::Shared(index) = *place else { return None };
    state.shared[index].resolve_references(targets)
}
