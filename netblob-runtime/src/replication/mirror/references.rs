//! Which objects refer to which, so that a reference is reported when it resolves.

use netblob_core::ObjectId;
use netblob_core::internal::{Export, Place, State};

use super::versions::Version;
use super::{Mirror, News};
use crate::registry::Registry;
use crate::tick::Clock;

impl Mirror {
    pub(super) fn referrers_of(&self, target: ObjectId) -> impl Iterator<Item = ObjectId> {
        let all = (target, ObjectId::from_parts(0, 0))..=(target, ObjectId::from_parts(u32::MAX, u32::MAX));
        self.referrers.range(all).map(|&(_, holder)| holder)
    }

    /// Brings `referrers` up to date for an object, and reports references that had been withheld and now resolve.
    pub(super) fn index_references(&mut self, id: ObjectId, clock: Clock, registry: &Registry) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        let (kind, Version { state, view, .. }) = (object.kind, object.versions.newest());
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
}

pub(super) fn for_each_reference(state: &State, place: &Place, mut visit: impl FnMut(Option<ObjectId>)) {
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
