//! The server's side of replication: turns the game's calls and each tick into what every connection is owed.
//!
//! A tick is [`Replicator::refresh`], then [`Replicator::publish`], then [`Replicator::end_tick`]. Between the first two,
//! the tick before can still be read; between the last two, the objects despawned in this one can.

mod calls;
mod predicted;
mod relevancy;
mod rewind;

use std::collections::BTreeSet;
use std::time::Duration;

use netblob_core::{ConnectionId, ObjectId};

use super::encode::cache::BodyCache;
use super::format::view::View;
use super::ids::{PeerIndex, ReplicaId, Slot};
use super::interest::Interest;
use super::interest::grid::Grid;
use super::interest::intake::Intake;
use super::outbound::Outbound;
use super::published::Published;
use super::watchers::{Watcher, Watchers};
use super::world::schedule::Schedule;
use super::world::store::{Change, Store};
use crate::config::Config;
use crate::registry::Registry;
use crate::stats::Stats;
use crate::tick::Clock;
pub(crate) use rewind::Rewinder;

/// With more watchers than this to a root, the encodings that shared baselines save are worth their bytes.
const CROWD: usize = 32;

/// A subobject that the coming tick takes from a connection.
pub(crate) struct Removal {
    pub(crate) peer: PeerIndex,
    pub(crate) replica: ReplicaId,
    pub(crate) member: ObjectId,
}

pub(crate) struct Replicator {
    world: Published,
    outbounds: Vec<Outbound>,
    intakes: Vec<Intake>,
    /// The connections whose intake is not empty.
    joining: Vec<PeerIndex>,
    schedule: Schedule,
    changes: Vec<Change>,
    dying: Vec<Slot>,
    /// Roots that were addressed in this tick to connections that no tick has shown the target.
    unshown: BTreeSet<(Slot, PeerIndex)>,
    buffers: relevancy::Buffers,
}

impl Replicator {
    /// With `rewind_ticks` it keeps what a rewind of so many needs.
    pub(crate) fn new(registry: Registry, config: &Config, rewind_ticks: Option<u64>) -> Self {
        let world = Published {
            time_code: registry.time_code(config),
            is_dated: config.scenes,
            is_crowded: false,
            registry,
            clock: Clock::default(),
            store: Store::new(config.history, config.max_objects, rewind_ticks),
            interest: Interest::new(Grid::new(config.view_radius, config.view_hysteresis)),
            watchers: Watchers::default(),
            cache: BodyCache::new(config.history),
        };
        Self {
            world,
            outbounds: Vec::new(),
            intakes: Vec::new(),
            joining: Vec::new(),
            schedule: Schedule::default(),
            changes: Vec::new(),
            dying: Vec::new(),
            unshown: BTreeSet::new(),
            buffers: relevancy::Buffers::default(),
        }
    }

    #[inline]
    pub(crate) fn world(&self) -> &Published {
        &self.world
    }

    #[inline]
    pub(crate) fn outbound(&mut self, peer: PeerIndex) -> (&mut Outbound, &Published) {
        (&mut self.outbounds[peer], &self.world)
    }

    /// By connection.
    pub(crate) fn outbounds(&mut self) -> (&mut [Outbound], &Published) {
        (&mut self.outbounds, &self.world)
    }

    pub(crate) fn add_to(&self, peer: PeerIndex, stats: &mut Stats) {
        self.outbounds[peer].add_to(stats);
        stats.load.objects_waiting += self.intakes[peer].len();
    }

    pub(crate) fn connect(&mut self, id: ConnectionId, is_held: bool) {
        let peer = PeerIndex::of(id);
        let (mut outbound, mut intake) = (Outbound::new(peer, self.world.is_dated), Intake::default());
        intake.set_quota(outbound.intake_quota());
        peer.put(&mut self.outbounds, outbound);
        peer.put(&mut self.intakes, intake);
        self.world.store.past_mut().into_iter().for_each(|past| past.forget_peer(peer));
        self.world.interest.add_viewer(id, is_held);
    }

    pub(crate) fn disconnect(&mut self, peer: PeerIndex) {
        self.world.interest.remove_viewer(peer);
        self.intakes[peer] = Intake::default();
        let gone = std::mem::replace(&mut self.outbounds[peer], Outbound::new(peer, false));
        for root in gone.ids().filter_map(|replica| gone.held_root(replica)) {
            self.unwatch(root, peer);
        }
    }

    /// Lists the subobjects that the coming tick removes, for each connection that holds their root.
    pub(crate) fn removals(&self, out: &mut Vec<Removal>) {
        let store = &self.world.store;
        let members = self.dying.iter().map(|&slot| &store[slot]).filter(|shadow| !shadow.is_root());
        for member in members.filter(|member| member.leaves_at(store.tick().next())) {
            let removal = |&Watcher { peer, replica }: &Watcher| Removal { peer, replica, member: member.id };
            out.extend(self.world.watchers.of(member.root).iter().map(removal));
        }
    }

    /// Makes everything since the last tick take effect.
    pub(crate) fn publish(&mut self, now: Duration) {
        self.schedule.end_tick();
        self.unshown.clear();
        let Published { store, registry, clock, time_code, .. } = &mut self.world;
        store.publish(registry, &mut self.changes);
        *clock = time_code.clock(store.tick(), now.max(clock.time()));
        self.remove_members();
        self.spread_changes();
        let reviewed: usize = self.outbounds.iter_mut().map(|outbound| outbound.begin_tick(&self.world)).sum();
        let expected_bodies = self.changes.len() + reviewed.min(self.world.store.slots());
        self.world.cache.begin_tick(self.world.clock.tick, expected_bodies);
        self.changes.clear();
    }

    fn remove_members(&mut self) {
        let store = &mut self.world.store;
        let first_change = self.changes.len();
        self.dying.retain(|&slot| {
            let (member, root) = (&store[slot], store[slot].root);
            // The members of a dead root go with it.
            if member.is_root() || !store[root].is_alive() {
                return member.is_root();
            }
            if !member.leaves_at(store.tick()) {
                return true;
            }
            if store.remove_member(slot) {
                self.changes.push(Change { root, conditions: View::ALWAYS });
            }
            false
        });
        self.changes[first_change..].iter().for_each(|change| store.drop_removed_members(change.root));
    }

    /// Empties the cached differences of the changed roots, and marks them for the connections that see the change.
    fn spread_changes(&mut self) {
        let (cache, tick) = (&mut self.world.cache, self.world.clock.tick);
        let outbounds = &mut self.outbounds[..];
        let mut watchers_in_all = 0;
        for (at, &Change { root, conditions }) in self.changes.iter().enumerate() {
            if let Some([soon, .., later]) = self.changes.get(at + 2..at + 6) {
                self.world.watchers.prefetch(soon.root, later.root);
                cache.prefetch(soon.root);
            }
            cache.on_change(root, tick);
            let watchers = self.world.watchers.of(root).iter();
            watchers_in_all += watchers.len();
            match conditions.meets(View::ALWAYS) {
                true => watchers.for_each(|watcher| outbounds[watcher.peer.index()].on_change(watcher.replica)),
                false => watchers.for_each(|w| outbounds[w.peer.index()].on_conditional_change(w.replica, conditions)),
            }
        }
        self.world.is_crowded = watchers_in_all > CROWD * self.changes.len();
    }

    #[inline]
    pub(crate) fn end_tick_for(&mut self, peer: PeerIndex, is_in_play: bool) {
        let intake = &mut self.intakes[peer];
        intake.set_quota(self.outbounds[peer].end_tick(is_in_play, intake.len()));
    }

    /// Frees the roots that were despawned in this tick.
    pub(crate) fn end_tick(&mut self) {
        let store = &mut self.world.store;
        for root in self.dying.extract_if(.., |&mut slot| store[slot].is_root()).collect::<Vec<_>>() {
            store.remove_root(root);
        }
    }
}
