//! References that one connection was sent without their target, as it could not see it, and their sending once it can.

use std::collections::BTreeSet;

use netblob_core::ObjectId;
use netblob_core::internal::{Export, Place};

use super::replica::{Phase, Replica};
use super::replicas::Replicas;
use crate::map::Map;
use crate::packet::payload::Payload;
use crate::replication::format::resolved::Resolved;
use crate::replication::ids::ReplicaId;
use crate::replication::published::Published;
use crate::tick::Tick;

#[derive(Default)]
pub(super) struct References {
    /// Hidden roots, and the replicas that were sent without their references to them.
    withheld: BTreeSet<(ObjectId, ReplicaId)>,
    /// How many of those were left when the stale ones were last taken out.
    withheld_kept: usize,
    /// The roots that have come into view, and when. Every update of the replica has its references to them until one
    /// from that tick on is acknowledged.
    resolving: Map<ReplicaId, Vec<(ObjectId, Tick)>>,
}

impl References {
    /// Withholds the references to objects that this connection does not hold, and remembers them.
    pub(super) fn withhold(
        &mut self,
        holder: ReplicaId,
        payload: &Payload,
        replicas: &Replicas,
        world: &Published,
    ) -> Payload {
        if self.withheld.len() > 2 * self.withheld_kept + 64 {
            self.withheld.retain(|&(root, holder)| world.store.get(root).is_ok() && replicas.is_held(holder));
            self.withheld_kept = self.withheld.len();
        }
        payload.withhold(|target| root_of(target, world).is_some_and(|root| self.may_name(root, holder, replicas)))
    }

    fn may_name(&mut self, root: ObjectId, holder: ReplicaId, replicas: &Replicas) -> bool {
        let is_held = replicas.find(root).is_some_and(|id| replicas.table().phase(id) == Phase::Active);
        if !is_held {
            self.withheld.insert((root, holder));
        }
        is_held
    }

    /// A replica that was sent without its references to a root that has now come into view.
    pub(super) fn take_holder_of(&mut self, root: ObjectId) -> Option<ReplicaId> {
        let entry = *self.withheld.range((root, ReplicaId::new(0))..).next().filter(|(other, _)| *other == root)?;
        self.withheld.remove(&entry);
        Some(entry.1)
    }

    pub(super) fn begin_resolving(&mut self, holder: ReplicaId, root: ObjectId, tick: Tick) {
        self.resolving.entry(holder).or_default().push((root, tick));
    }

    /// Says whether the replica has references left to send.
    pub(super) fn on_acknowledged(&mut self, holder: ReplicaId, tick: Tick) -> bool {
        let Some(roots) = self.resolving.get_mut(&holder) else { return false };
        roots.retain(|&(_, since)| since > tick);
        let any_left = !roots.is_empty();
        if !any_left {
            self.forget(holder);
        }
        any_left
    }

    pub(super) fn forget(&mut self, holder: ReplicaId) {
        self.resolving.remove(&holder);
    }

    /// Where a replica's fields refer to the roots that have come into view.
    pub(super) fn resolved(&mut self, holder: ReplicaId, replicas: &Replicas, world: &Published) -> Vec<Resolved> {
        let Replica { root, view, .. } = replicas.get(holder);
        let candidates: Vec<_> = self.resolving.get(&holder).into_iter().flatten().map(|&(root, _)| root).collect();
        let shown: BTreeSet<_> = candidates.into_iter().filter(|&root| self.may_name(root, holder, replicas)).collect();
        let mut resolved = Vec::new();
        for shadow in world.store.published_family(root) {
            for (handle, field) in world.registry.objects[shadow.kind].plan.fields().iter().enumerate() {
                let (Place::Shared(cell), true) = (&field.place, field.has_exports && view.follows(field.condition))
                else {
                    continue;
                };
                let (mut targets, mut place) = (Vec::new(), 0);
                shadow.state.shared[*cell].for_each_export(|export| {
                    if let Export::Ref(reference) = export
                        && let Some(target) = reference.id()
                        && root_of(target, world).is_some_and(|root| shown.contains(&root))
                    {
                        targets.push((place, target));
                    }
                    place += 1;
                });
                if !targets.is_empty() {
                    resolved.push(Resolved { holder: shadow.id, handle, targets });
                }
            }
        }
        resolved
    }
}

#[inline]
pub(super) fn root_of(object: ObjectId, world: &Published) -> Option<ObjectId> {
    world.store.lookup(object).map(|shadow| world.store[shadow.root].id)
}

/// Whether a replica has references in fields that it gets only once. The client's values of those may be older than
/// ours, so places in them mean nothing, and they have to be sent again whole.
pub(super) fn has_initial_references(replica: &Replica, world: &Published) -> bool {
    let mut fields =
        world.store.family(replica.root).flat_map(|shadow| world.registry.objects[shadow.kind].plan.fields());
    fields.any(|field| field.has_exports && replica.view.shows_only_once(field.condition))
}
