//! The part of an update that all connections with the same baseline and view share.

use std::convert::Infallible;

use bitvec::vec::BitVec;
use netblob_core::BitWriter;
use netblob_core::internal::{self, MASK_WORD, Plan, Scratch, State};

use crate::packet::codes;
use crate::packet::payload::Payload;
use crate::registry::Registry;
use crate::replication::format::record::{self, Motion};
use crate::replication::format::view::View;
use crate::replication::world::history;
use crate::replication::world::store::{Shadow, Store};

/// All that a body depends on within one tick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::replication) struct Key {
    pub(in crate::replication) root: u32,
    /// The tick that the connection has acknowledged, or 0 for a spawn.
    pub(in crate::replication) acked: u64,
    pub(in crate::replication) view: View,
    /// Conditions whose fields are sent whether or not they were touched. Any makes the update absolute.
    pub(in crate::replication) unsettled: View,
}

impl Key {
    #[inline]
    pub(in crate::replication) fn allows_differences(&self) -> bool {
        self.acked != 0 && self.unsettled == View::NONE
    }
}

#[derive(Clone)]
pub(in crate::replication) struct Body {
    pub(in crate::replication) payload: Payload,
    pub(in crate::replication) absolute: bool,
    pub(in crate::replication) has_members: bool,
    /// Those of the fields that changed since the baseline. A difference is the same for all views that agree on them.
    pub(in crate::replication) conditions: View,
    /// It has notes that count back from this tick.
    pub(in crate::replication) is_dated: bool,
}

/// Buffers for encoding bodies.
#[derive(Default)]
pub(in crate::replication) struct Encoder {
    pub(in crate::replication) scratch: Scratch,
    mask: BitVec,
    base: State,
}

impl Encoder {
    pub(in crate::replication) fn encode(&mut self, key: Key, store: &Store, registry: &Registry) -> Body {
        let root = &store.shadows[key.root as usize];
        let mut job = Job {
            key,
            store,
            registry,
            root,
            absolute: !key.allows_differences(),
            conditions: View::NONE,
            is_dated: false,
            mask: &mut self.mask,
            base: &mut self.base,
        };
        let mut has_members = false;
        let Ok(()) = self.scratch.encode(None, |w| {
            let start = w.checkpoint();
            has_members = loop {
                match job.write(w) {
                    Some(has_members) => break has_members,
                    None => {
                        w.rollback(start);
                        job.absolute = true;
                    }
                }
            };
            Ok::<(), Infallible>(())
        });
        let Job { absolute, conditions, is_dated, .. } = job;
        Body { payload: Payload::from_scratch(&self.scratch), absolute, has_members, conditions, is_dated }
    }
}

struct Job<'a> {
    key: Key,
    store: &'a Store,
    registry: &'a Registry,
    root: &'a Shadow,
    absolute: bool,
    conditions: View,
    is_dated: bool,
    mask: &'a mut BitVec,
    base: &'a mut State,
}

impl Job<'_> {
    /// Says whether subobjects were written, or gives `None` if a baseline has left the history.
    fn write(&mut self, w: &mut BitWriter<'_>) -> Option<bool> {
        let (store, root) = (self.store, self.root);
        self.select(root);
        self.write_fields(w, root)?;
        // The list of members is what removes one. A spawn that has none implies an empty list.
        let listed = if self.key.acked == 0 { !root.members.is_empty() } else { root.shrunk > self.key.acked };
        if root.members.is_empty() && !listed {
            return Some(false);
        }
        let members = root.members.iter().map(|&slot| &store.shadows[slot as usize]).filter(|m| m.born <= store.tick);
        let start = w.checkpoint();
        codes::write_option(w, listed.then(|| members.clone()), |w, members| {
            w.write_golomb(members.clone().count() as u64, 0);
            members.for_each(|member| codes::write_id(w, member.id));
        });
        let mut any = listed;
        for member in members {
            let fresh = member.born > self.key.acked;
            if self.select(member) || fresh {
                w.write_bool(true);
                record::write_identity(w, member.id, member.kind, self.registry.objects.len());
                w.write_bool(fresh);
                self.write_fields(w, member)?;
                any = true;
            }
        }
        w.write_bool(false);
        if !any {
            w.rollback(start);
        }
        Some(any)
    }

    /// Masks the fields that the connection may lack, and says whether there are any.
    #[inline]
    fn select(&mut self, shadow: &Shadow) -> bool {
        let Key { acked, view, unsettled, .. } = self.key;
        let fields = self.registry.objects[shadow.kind].plan.fields();
        if self.mask.len() != fields.len() {
            self.mask.resize(fields.len(), false);
        }
        let words = self.mask.as_raw_mut_slice();
        words.iter_mut().for_each(|word| *word = 0);
        let mut any = false;
        for (handle, (field, touch)) in fields.iter().zip(&shadow.touches).enumerate() {
            let whole = shadow.born > acked || (field.has_exports && unsettled.meets(View::REFERENCES));
            if whole || touch.tick > acked || (unsettled != View::NONE && unsettled.follows(field.condition)) {
                let wanted = if whole { view.shows(field.condition) } else { view.follows(field.condition) };
                words[handle / MASK_WORD] |= usize::from(wanted) << (handle % MASK_WORD);
                any |= wanted;
                self.conditions |= View::of(field.condition);
            }
        }
        any
    }

    fn write_fields(&mut self, w: &mut BitWriter<'_>, shadow: &Shadow) -> Option<()> {
        let kind = &self.registry.objects[shadow.kind];
        let differences = !self.absolute && shadow.born <= self.key.acked;
        if differences {
            history::copy(self.base, &shadow.state);
            for handle in self.mask.iter_ones() {
                let place = &kind.plan.fields()[handle].place;
                self.store.history.rewind(shadow.touches[handle], self.key.acked, place, self.base)?;
            }
        }
        internal::write_update(&kind.plan, self.mask, differences.then_some(self.base), &shadow.state, w);
        if kind.interpolates
            && let Some(motion) = self.motion(shadow, &kind.plan)
        {
            motion.write(w, self.store.tick);
            self.is_dated |= motion != Motion::default();
        }
        Some(())
    }

    /// The notes on the masked `interpolate` fields, if there are any such fields.
    fn motion(&self, shadow: &Shadow, plan: &Plan) -> Option<Motion> {
        let period = u64::from(self.root.rate.0);
        let rested = |handle: usize| {
            let mut touch = shadow.touches[handle];
            while touch.tick > self.key.acked {
                let before = self.store.history.before(touch)?;
                if touch.tick - before.tick > period {
                    return Some(touch.tick - period);
                }
                touch = before;
            }
            None
        };
        // `None` is the least, so the object rested only while every one of these fields did.
        let rested = self.mask.iter_ones().filter(|&handle| plan.fields()[handle].interpolate).map(rested).min()?;
        Some(Motion { rested, teleported: Some(shadow.teleported).filter(|&tick| tick > self.key.acked) })
    }
}
