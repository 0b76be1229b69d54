//! Reads objects as a connection had them at a past moment, by the rules that its scenes follow.

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Plan, State};
use netblob_core::{NetTypeId, ObjectId, Replicated};

use super::Replicator;
use crate::replication::ids::{PeerIndex, Slot};
use crate::replication::world::history::{History, Touch};
use crate::tick::{Moment, Tick};

/// An object that exists, or did lately.
struct Life<'a> {
    kind: usize,
    root: ObjectId,
    state: &'a State,
    touches: &'a [Touch],
    born: Tick,
    ended: Option<Tick>,
    /// The ticks between its updates.
    period: u64,
}

impl Replicator {
    /// How many ticks before the last can be read.
    pub(crate) fn rewind_ticks(&self) -> u64 {
        self.world.store.past().map_or(0, |past| past.ticks)
    }

    fn life(&self, id: ObjectId) -> Option<Life<'_>> {
        let store = &self.world.store;
        if let Some(shadow) = store.lookup(id) {
            let (root, period) = (store[shadow.root].id, store[shadow.root].rate.0.into());
            let (state, touches) = (&shadow.state, &shadow.touches[..]);
            return Some(Life { kind: shadow.kind, root, state, touches, born: shadow.born, ended: None, period });
        }
        let gone = store.past()?.gone(id)?;
        let (state, touches, period) = (&gone.state, &gone.touches[..], gone.rate.0.into());
        Some(Life {
            kind: gone.kind,
            root: gone.root,
            state,
            touches,
            born: gone.born,
            ended: Some(gone.ended),
            period,
        })
    }

    fn holds_now(&self, peer: PeerIndex, root: ObjectId) -> bool {
        self.world.store.lookup(root).is_some() && self.world.watchers.find(Slot::of(root), peer).is_some()
    }

    fn is_shown(&self, life: &Life<'_>, peer: PeerIndex, tick: Tick) -> bool {
        let then = || self.world.store.past().and_then(|past| past.held_at(peer, life.root, tick));
        life.born <= tick
            && life.ended.is_none_or(|ended| tick < ended)
            && then().unwrap_or_else(|| self.holds_now(peer, life.root))
    }

    /// Each object that a connection may have held within the past, once.
    pub(crate) fn recently_held(&self, peer: PeerIndex) -> impl Iterator<Item = ObjectId> {
        let (store, outbound) = (&self.world.store, &self.outbounds[peer]);
        let held = outbound.ids().filter_map(|replica| outbound.held_root(replica));
        let lost = store.past().into_iter().flat_map(move |past| past.gained_or_lost(peer));
        let hidden =
            lost.filter(move |&root| store.lookup(root).is_some() && !self.holds_now(peer, root)).map(Slot::of);
        let living = held.chain(hidden).flat_map(|root| store.family(root)).map(|shadow| shadow.id);
        living.chain(store.past().into_iter().flat_map(|past| past.gone_ids()))
    }

    /// An object's type, if a connection held it at a tick.
    pub(crate) fn kind_at(&self, peer: PeerIndex, id: ObjectId, tick: Tick) -> Option<NetTypeId> {
        let life = self.life(id).filter(|life| self.is_shown(life, peer, tick))?;
        Some(self.world.registry.objects[life.kind].id)
    }
}

/// Buffers for reading objects.
#[derive(Default)]
pub(crate) struct Rewinder {
    state: State,
    /// All fields but the exact forms, which a client that does not predict the object lacks.
    visible: BitVec,
}

impl Rewinder {
    pub(crate) fn read<T: Replicated>(
        &mut self,
        replicator: &Replicator,
        peer: PeerIndex,
        id: ObjectId,
        moment: Moment,
    ) -> Option<T> {
        let (store, life) = (&replicator.world.store, replicator.life(id)?);
        let kind = &replicator.world.registry.objects[life.kind];
        if !kind.is::<T>() || !replicator.is_shown(&life, peer, moment.tick) {
            return None;
        }
        if self.visible.is_empty() {
            self.visible.extend(kind.plan.fields().iter().map(|field| !field.is_exact));
        }
        let mut value = self.restore(&life, moment.tick, &kind.plan, store.history())?;
        let Some((next, progress)) = next_move(&life, moment, &kind.plan, store.history()) else { return Some(value) };
        // A client gets the state in which an object was despawned, but not that in which it was hidden.
        let has_next = life.ended == Some(next) || replicator.is_shown(&life, peer, next);
        if has_next && !store.past().is_some_and(|past| past.has_jumped(id, next)) {
            internal::blend(&mut value, &self.restore(&life, next, &kind.plan, store.history())?, progress);
        }
        Some(value)
    }

    fn restore<T: Replicated>(&mut self, life: &Life<'_>, tick: Tick, plan: &Plan, history: &History) -> Option<T> {
        self.state.clone_from(life.state);
        for (field, &touch) in plan.fields().iter().zip(life.touches) {
            if touch.tick > tick && !field.is_exact {
                history.rewind(touch, tick, &field.place, &mut self.state)?;
            }
        }
        internal::restore(&self.state, &self.visible).ok()
    }
}

/// The next tick that changes an `interpolate` field, and how far the way there has come, if it has begun.
fn next_move(life: &Life<'_>, moment: Moment, plan: &Plan, history: &History) -> Option<(Tick, f32)> {
    let (mut last, mut next) = (life.born, None::<Tick>);
    for (_, &newest) in plan.fields().iter().zip(life.touches).filter(|(field, _)| field.interpolate) {
        let mut touch = newest;
        while touch.tick > moment.tick {
            next = Some(next.map_or(touch.tick, |next| next.min(touch.tick)));
            touch = history.before(touch)?;
        }
        last = last.max(touch.tick);
    }
    let next = next?;
    let start = last.max(next - life.period);
    let ticks = (moment.tick - start) as f64 + f64::from(moment.fraction);
    (moment.tick >= start && ticks > 0.0).then(|| (next, (ticks / (next - start) as f64) as f32))
}
