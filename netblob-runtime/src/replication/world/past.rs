//! What a rewind needs beside the history of fields: the objects that have gone, the jumps, and who held what.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use netblob_core::ObjectId;
use netblob_core::internal::State;

use super::history::Touch;
use crate::replication::handle::UpdateRate;
use crate::replication::ids::PeerIndex;
use crate::tick::Tick;

/// An object that has been despawned. Its touches still lead into the history, so a new object in its slot changes nothing.
pub(crate) struct Gone {
    pub(crate) kind: usize,
    pub(crate) root: ObjectId,
    pub(crate) state: State,
    pub(crate) touches: Vec<Touch>,
    pub(crate) born: Tick,
    /// The first tick without it.
    pub(crate) ended: Tick,
    pub(crate) rate: UpdateRate,
}

/// A map whose entries leave in the order of their ticks.
struct Expiring<K, V> {
    entries: BTreeMap<K, V>,
    order: VecDeque<(Tick, K)>,
}

impl<K: Copy + Ord, V> Expiring<K, V> {
    fn new() -> Self {
        Self { entries: BTreeMap::new(), order: VecDeque::new() }
    }

    /// The first value for a key stands.
    fn add(&mut self, tick: Tick, key: K, value: V) {
        self.entries.entry(key).or_insert(value);
        self.order.push_back((tick, key));
    }

    fn forget_before(&mut self, oldest: Tick) {
        while let Some((_, key)) = self.order.pop_front_if(|(tick, _)| *tick < oldest) {
            self.entries.remove(&key);
        }
    }
}

pub(crate) struct Past {
    /// How far back it reaches.
    pub(crate) ticks: u64,
    gone: Expiring<ObjectId, Gone>,
    jumps: Expiring<(ObjectId, Tick), ()>,
    /// The ticks in which a connection gained or lost a root, and whether it held the root before.
    gains_and_losses: Expiring<(PeerIndex, ObjectId, Tick), bool>,
}

impl Past {
    pub(crate) fn new(ticks: u64) -> Self {
        Self { ticks, gone: Expiring::new(), jumps: Expiring::new(), gains_and_losses: Expiring::new() }
    }

    pub(super) fn end_tick(&mut self, tick: Tick) {
        let oldest = tick - self.ticks;
        self.gone.forget_before(oldest);
        self.jumps.forget_before(oldest);
        self.gains_and_losses.forget_before(oldest);
    }

    pub(super) fn add_gone(&mut self, id: ObjectId, gone: Gone) {
        self.gone.add(gone.ended, id, gone);
    }

    pub(super) fn add_jump(&mut self, id: ObjectId, tick: Tick) {
        self.jumps.add(tick, (id, tick), ());
    }

    pub(crate) fn add_gain_or_loss(&mut self, peer: PeerIndex, root: ObjectId, tick: Tick, was_held: bool) {
        self.gains_and_losses.add(tick, (peer, root, tick), was_held);
    }

    /// For a connection that takes the place of one that has ended.
    pub(crate) fn forget_peer(&mut self, peer: PeerIndex) {
        self.gains_and_losses.entries.extract_if(all_of(peer), |_, _| true).for_each(drop);
    }

    pub(crate) fn gone(&self, id: ObjectId) -> Option<&Gone> {
        self.gone.entries.get(&id)
    }

    pub(crate) fn gone_ids(&self) -> impl Iterator<Item = ObjectId> {
        self.gone.entries.keys().copied()
    }

    pub(crate) fn has_jumped(&self, id: ObjectId, tick: Tick) -> bool {
        self.jumps.entries.contains_key(&(id, tick))
    }

    /// Whether a connection held a root at a tick, if that has changed since.
    pub(crate) fn held_at(&self, peer: PeerIndex, root: ObjectId, tick: Tick) -> Option<bool> {
        let later = (peer, root, tick.next())..=(peer, root, Tick(u64::MAX));
        self.gains_and_losses.entries.range(later).next().map(|(_, &was_held)| was_held)
    }

    /// The roots that a connection has gained or lost, each once.
    pub(crate) fn gained_or_lost(&self, peer: PeerIndex) -> impl Iterator<Item = ObjectId> {
        let mut last = None;
        self.gains_and_losses
            .entries
            .range(all_of(peer))
            .map(|(&(_, root, _), _)| root)
            .filter(move |&root| last.replace(root) != Some(root))
    }
}

fn all_of(peer: PeerIndex) -> RangeInclusive<(PeerIndex, ObjectId, Tick)> {
    (peer, ObjectId::from_bits(0), Tick(0))..=(peer, ObjectId::from_bits(u64::MAX), Tick(u64::MAX))
}
