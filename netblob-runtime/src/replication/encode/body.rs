//! The part of an update that all connections with the same baseline and view share.
//!
//! A field is in it if it was touched after the baseline and the view follows it. It is a difference from the field's
//! value at the baseline, or absolute if the history no longer has that.

use std::borrow::Cow;

use netblob_core::internal::{self, Export, FieldMask, Indices, Plan, Scratch, State};
use netblob_core::{BitWriter, ObjectId};

use crate::packet::codes;
use crate::packet::payload::{INLINE_BYTES, Inline, Payload};
use crate::registry::Registry;
use crate::replication::format::dates::{self, Date};
use crate::replication::format::record::{self, Motion};
use crate::replication::format::view::View;
use crate::replication::ids::Slot;
use crate::replication::world::shadow::Shadow;
use crate::replication::world::store::Store;
use crate::tick::Tick;

/// All that a body depends on within one tick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) root: Slot,
    /// The tick that the connection has acknowledged, or `None` for a spawn.
    pub(crate) acked: Option<Tick>,
    pub(crate) view: View,
    /// Conditions whose fields are sent whether or not they were touched. Any makes the update absolute.
    pub(crate) unsettled: View,
}

impl Key {
    /// The tick that differences may be taken from.
    #[inline]
    pub(crate) fn baseline(&self) -> Option<Tick> {
        self.acked.filter(|_| self.unsettled == View::NONE)
    }
}

#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) payload: Payload,
    /// If that is short and has one reference for its exports, the target is here instead, where it takes no allocation.
    pub(crate) only_target: Option<ObjectId>,
    pub(crate) absolute: bool,
    pub(crate) has_members: bool,
    /// Those of the fields that changed since the baseline. A difference is the same for all views that agree on them.
    pub(crate) conditions: View,
    /// It has notes that count back from this tick.
    pub(crate) is_dated: bool,
}

impl Body {
    /// The payload with all of its exports.
    #[inline]
    pub(crate) fn whole_payload(&self) -> Cow<'_, Payload> {
        match self.only_target {
            None => Cow::Borrowed(&self.payload),
            Some(target) => Cow::Owned(Payload::shared(self.payload.to_raw(), vec![Export::Ref(target.into())])),
        }
    }
}

/// Which states a body is made of.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// The last tick's, against the history.
    Published,
    /// The last tick's, against these states of the baseline, which are sorted by ID.
    Pinned(&'a [(ObjectId, State)]),
    /// What the game has synced so far for the coming tick. Only for a spawn.
    Staged,
}

/// Buffers for encoding bodies.
#[derive(Default)]
pub(crate) struct Encoder {
    scratch: Scratch,
    mask: FieldMask,
    base: State,
    writes_dates: bool,
}

impl Encoder {
    pub(crate) fn new(writes_dates: bool) -> Self {
        Self { writes_dates, ..Self::default() }
    }

    pub(crate) fn encode(&mut self, key: Key, source: Source<'_>, store: &Store, registry: &Registry) -> Body {
        let mut job = Job {
            key,
            since: key.acked.unwrap_or_default(),
            source,
            store,
            registry,
            root: &store[key.root],
            absolute: key.baseline().is_none(),
            conditions: View::NONE,
            is_dated: false,
            writes_dates: self.writes_dates,
            mask: &mut self.mask,
            base: &mut self.base,
        };
        let mut has_members = false;
        self.scratch.write(|w| {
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
        });
        let Job { absolute, conditions, is_dated, .. } = job;
        let only_target = match self.scratch.exports() {
            [Export::Ref(reference)] if !absolute && self.scratch.bytes().len() <= INLINE_BYTES => reference.id(),
            _ => None,
        };
        let payload = match only_target {
            Some(_) => Payload::Inline(Inline::copy_of(self.scratch.bytes(), self.scratch.bit_len())),
            None => Payload::from_scratch(&self.scratch),
        };
        Body { payload, only_target, absolute, has_members, conditions, is_dated }
    }
}

struct Job<'a> {
    key: Key,
    /// What is newer than this tick is news. For a spawn everything is.
    since: Tick,
    source: Source<'a>,
    store: &'a Store,
    registry: &'a Registry,
    root: &'a Shadow,
    absolute: bool,
    conditions: View,
    is_dated: bool,
    writes_dates: bool,
    mask: &'a mut FieldMask,
    base: &'a mut State,
}

impl Job<'_> {
    /// Says whether subobjects were written, or gives `None` if a baseline has left the history.
    fn write(&mut self, w: &mut BitWriter<'_>) -> Option<bool> {
        let (store, root) = (self.store, self.root);
        self.select(root);
        self.write_fields(w, root)?;
        let has_lost_members = self.key.acked.is_some_and(|acked| root.has_lost_members_since(acked));
        if root.members.is_empty() && !has_lost_members {
            return Some(false);
        }
        let is_staged = matches!(self.source, Source::Staged);
        let is_shown = |member: &&Shadow| match is_staged {
            true => !member.leaves_at(store.tick().next()),
            false => member.born <= store.tick(),
        };
        let members = store.family(self.key.root).skip(1).filter(is_shown);
        // A spawn that lists no members implies an empty list. Those that it does not show must leave no trace.
        let needs_list = has_lost_members || (self.key.acked.is_none() && members.clone().next().is_some());
        let start = w.checkpoint();
        let by_position = !self.absolute && !needs_list && members.clone().all(|member| member.born <= self.since);
        if !self.absolute {
            w.write_bool(by_position);
        }
        let any = match by_position {
            true => self.write_members_by_position(w, members)?,
            false => self.write_members_by_id(w, members, needs_list)?,
        };
        if !any {
            w.rollback(start);
        }
        Some(any)
    }

    /// The client has these same subobjects, in this order.
    fn write_members_by_position<'s>(
        &mut self,
        w: &mut BitWriter<'_>,
        members: impl Iterator<Item = &'s Shadow> + Clone,
    ) -> Option<bool> {
        let (mut indices, mut any) = (Indices::new(members.clone().count()), false);
        for (position, member) in members.enumerate() {
            if self.select(member) {
                indices.write(position, w);
                self.write_fields(w, member)?;
                any = true;
            }
        }
        indices.finish(w);
        Some(any)
    }

    fn write_members_by_id<'s>(
        &mut self,
        w: &mut BitWriter<'_>,
        members: impl Iterator<Item = &'s Shadow> + Clone,
        needs_list: bool,
    ) -> Option<bool> {
        w.write_bool(needs_list);
        if needs_list {
            self.write_member_list(w, members.clone().map(|member| member.id));
            self.write_age(w, self.root.last_removal());
        }
        let mut any = needs_list;
        for member in members {
            let is_new = member.born > self.since;
            if self.select(member) || is_new {
                w.write_bool(true);
                record::write_identity(w, member.id, member.kind, self.registry.objects.len());
                w.write_bool(is_new);
                if is_new {
                    self.write_age(w, member.born);
                }
                self.write_fields(w, member)?;
                any = true;
            }
        }
        w.write_bool(false);
        Some(any)
    }

    /// An absolute update has no dates: they could reach back to when the connection did not see a field.
    fn has_dates(&self) -> bool {
        self.writes_dates && !self.absolute
    }

    fn write_age(&mut self, w: &mut BitWriter<'_>, tick: Tick) {
        if self.has_dates() {
            w.write_golomb(self.store.tick() - tick, 0);
            self.is_dated = true;
        }
    }

    /// Says when the masked fields changed.
    fn write_dates(&mut self, w: &mut BitWriter<'_>, shadow: &Shadow, plan: &Plan) {
        let date = |handle: usize| {
            let touch = shadow.touches[handle];
            // A pinned baseline may be older than the history.
            let earlier = self.store.history().before(touch).map_or(touch.tick - 1, |before| before.tick);
            Date { last: touch.tick, earlier: Some(earlier).filter(|&tick| tick > self.since) }
        };
        let masked = |interpolate| self.mask.handles().filter(move |&it| plan.fields()[it].interpolate == interpolate);
        let motion = masked(true).map(date).reduce(Date::merge);
        dates::write(w, masked(false).map(date).chain(motion), self.store.tick());
        self.is_dated = true;
    }

    /// Lists the members that have gone, or those that remain if they are fewer or the others are forgotten.
    fn write_member_list(&self, w: &mut BitWriter<'_>, remaining: impl Iterator<Item = ObjectId> + Clone) {
        let count = remaining.clone().count();
        let gone =
            self.key.acked.and_then(|acked| self.root.members_lost_since(acked)).filter(|gone| gone.len() < count);
        w.write_bool(gone.is_some());
        w.write_golomb(gone.as_ref().map_or(count, ExactSizeIterator::len) as u64, 0);
        match gone {
            Some(gone) => gone.for_each(|id| codes::write_id(w, id)),
            None => remaining.for_each(|id| codes::write_id(w, id)),
        }
    }

    /// Masks the fields that the connection may lack, and says whether there are any.
    #[inline]
    fn select(&mut self, shadow: &Shadow) -> bool {
        let (Key { view, unsettled, .. }, since) = (self.key, self.since);
        let fields = self.registry.objects[shadow.kind].plan.fields();
        self.mask.clear();
        let mut any = false;
        for (handle, (field, touch)) in fields.iter().zip(&shadow.touches).enumerate() {
            let is_repeated = || field.has_exports && view.shows_only_once(field.condition);
            let whole = shadow.born > since || (unsettled.meets(View::INITIAL_REFERENCES) && is_repeated());
            if whole || touch.tick > since || (unsettled != View::NONE && unsettled.follows(field.condition)) {
                let wanted = if whole { view.shows(field.condition) } else { view.follows(field.condition) };
                self.mask.set(handle, wanted);
                any |= wanted;
                self.conditions |= View::of(field.condition);
            }
        }
        any
    }

    fn write_fields(&mut self, w: &mut BitWriter<'_>, shadow: &Shadow) -> Option<()> {
        let kind = &self.registry.objects[shadow.kind];
        let base = match self.source {
            _ if self.absolute || shadow.born > self.since => None,
            Source::Pinned(states) => Some(&states[states.binary_search_by_key(&shadow.id, |&(id, _)| id).ok()?].1),
            _ => {
                self.base.copy_from(shadow.state.as_ref());
                for handle in self.mask.handles() {
                    let place = &kind.plan.fields()[handle].place;
                    self.store.history().rewind(shadow.touches[handle], self.since, place, self.base)?;
                }
                Some(&*self.base)
            }
        };
        let state = if let Source::Staged = self.source { self.store.latest(shadow) } else { &shadow.state };
        internal::write_update(&kind.plan, self.mask, base, state, w);
        if kind.interpolates
            && let Some(motion) = self.motion(shadow, &kind.plan)
        {
            let motion = if let Source::Staged = self.source { Motion::default() } else { motion };
            motion.write(w, self.store.tick());
            self.is_dated |= motion != Motion::default();
        }
        if self.has_dates() && shadow.born <= self.since && !self.mask.is_empty() {
            self.write_dates(w, shadow, &kind.plan);
        }
        Some(())
    }

    /// The notes on the masked `interpolate` fields, if there are any such fields.
    fn motion(&self, shadow: &Shadow, plan: &Plan) -> Option<Motion> {
        let period = u64::from(self.root.rate.0);
        let forgotten = self.store.tick() - self.store.history().ticks();
        let rested = |handle: usize| {
            // How a field moved while it was hidden is not the connection's to know. After a spawn, the known tick
            // tells a scene of a rest.
            let is_dated_spawn = self.writes_dates && self.key.acked.is_none();
            let condition = plan.fields()[handle].condition;
            if is_dated_spawn || (self.key.unsettled.follows(condition) && !View::ALWAYS.follows(condition)) {
                return None;
            }
            let end = self.store.history().end_of_last_rest(shadow.touches[handle])?;
            (end > self.since.max(forgotten)).then(|| end - period)
        };
        // `None` is the least, so the object rested only while every one of these fields did.
        let rested = self.mask.handles().filter(|&handle| plan.fields()[handle].interpolate).map(rested).min()?;
        let teleported = Some(shadow.teleported).filter(|&tick| tick > self.since && tick >= shadow.born);
        Some(Motion { rested, teleported })
    }
}
