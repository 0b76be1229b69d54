//! One connection's side of replication: what it holds, what it is owed, and what it is sent.
//!
//! [`Outbound`] ties together mechanisms that each have a file. This one follows ticks and acknowledgements. Its other
//! methods are with their mechanism: `records`, `snapshot`, `departure`, `known`, `first_sync` and `predicted`.

mod backlog;
mod baselines;
mod bits;
mod compact;
mod departure;
mod despawns;
mod fast_path;
mod first_sync;
mod known;
mod pins;
mod predicted;
mod records;
mod references;
mod replica;
mod replicas;
mod snapshot;

use netblob_core::ObjectId;

pub(crate) use backlog::Class;
pub(crate) use departure::Departure;
pub(crate) use records::StateAhead;
pub(crate) use snapshot::{Snapshot, SnapshotForm};

use super::encode::body::Encoder;
use super::format::view::View;
use super::ids::{PeerIndex, ReplicaId, Slot};
use super::published::Published;
use crate::connection::Outcome;
use crate::map::Map;
use crate::packet::journal::{Fate, Journal};
use crate::packet::writer::Packet;
use crate::stats::Stats;
use crate::tick::{Clock, Tick};
use backlog::{Backlog, Rank};
use baselines::Baselines;
use despawns::Despawns;
use first_sync::FirstSync;
use known::Known;
use pins::Pins;
use records::Record;
use references::References;
use replica::Phase;
use replicas::Replicas;

/// The most roots that a connection takes on in one tick, of those that a change to its own view has brought.
const INTAKE_PER_TICK: usize = 2048;

/// Beyond this many unsent spawns, it takes on only as many as it is sent.
const UNSENT_SPAWNS: usize = 2 * INTAKE_PER_TICK;

/// About the bits of a despawn.
const DESPAWN_BITS: usize = 64;

#[derive(Default)]
pub(crate) struct Outbound {
    peer: PeerIndex,
    replicas: Replicas,
    baselines: Baselines,
    backlog: Backlog,
    despawns: Despawns,
    references: References,
    pins: Pins,
    first_sync: FirstSync,
    /// Only for a client that may use scenes.
    known: Option<Box<Known>>,
    /// Some roots in its view have not been taken on yet.
    has_intake: bool,
    /// Replicas whose phase or view the next tick has to settle.
    review: Vec<ReplicaId>,
    leaving: Vec<ReplicaId>,
    /// Replicas that have entered while their despawn was on its way.
    returned: Vec<ReplicaId>,
    /// Replicas with an attachment in the coming tick whose target no tick has shown yet, and the snapshot for that tick
    /// if it had to be taken early.
    unshown: Map<ReplicaId, Option<(Tick, Record)>>,
    /// The replicas that each packet updated.
    sent: Journal<ReplicaId>,
    /// The newest clock that the client is known to have.
    acked_clock: Option<Clock>,
    encoder: Encoder,
    /// In this tick.
    spawns_sent: usize,
    updates_sent: u64,
    fallbacks: u64,
}

/// Relevancy and ticks.
impl Outbound {
    pub(super) fn new(peer: PeerIndex, may_use_scenes: bool) -> Self {
        Self {
            peer,
            known: may_use_scenes.then(Box::default),
            encoder: Encoder::new(may_use_scenes),
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn find(&self, root: ObjectId) -> Option<ReplicaId> {
        self.replicas.find(root)
    }

    pub(crate) fn root_id(&self, id: ReplicaId) -> ObjectId {
        self.replicas.root_id(id)
    }

    /// The root of each number ever used, if it is held.
    pub(super) fn held_root(&self, id: ReplicaId) -> Option<Slot> {
        self.replicas.is_held(id).then(|| self.replicas.table().root(id))
    }

    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = ReplicaId> + use<> {
        self.replicas.table().ids()
    }

    /// Makes a root that is not held relevant from the tick after `tick`.
    pub(super) fn enter(&mut self, root: ObjectId, tick: Tick) -> ReplicaId {
        let (id, has_returned) = self.replicas.enter(root, tick);
        self.backlog.make_room(self.replicas.len());
        if has_returned {
            self.despawns.cancel(id);
            self.returned.push(id);
        }
        if !self.replicas.get(id).is_spawned {
            self.first_sync.on_enter(id);
        }
        self.review.push(id);
        id
    }

    /// A replica that has come back while its despawn was on its way.
    pub(crate) fn poll_returned(&mut self) -> Option<ReplicaId> {
        std::iter::from_fn(|| self.returned.pop()).find(|&id| self.replicas.is_held(id))
    }

    /// Has the next tick look at a replica's view.
    pub(super) fn review(&mut self, id: ReplicaId) {
        self.review.push(id);
    }

    pub(super) fn on_priority_raised(&mut self, id: ReplicaId) {
        self.backlog.promote(id);
    }

    /// A root has changed for every view.
    #[inline]
    pub(super) fn on_change(&mut self, id: ReplicaId) {
        self.backlog.mark(id);
    }

    /// A root has changed in fields with these conditions.
    #[inline]
    pub(super) fn on_conditional_change(&mut self, id: ReplicaId, conditions: View) {
        if conditions.meets(self.replicas.get(id).view) {
            self.backlog.mark(id);
        }
    }

    /// Starts the replicas that have entered, and settles views. Returns how many it looked at.
    #[inline]
    pub(super) fn begin_tick(&mut self, world: &Published) -> usize {
        self.replicas.table_mut().begin_tick(world.clock.tick, self.peer.index());
        self.pins.tick(&self.replicas, &world.store);
        let reviewed = self.review.len();
        while let Some(id) = self.review.pop() {
            if self.replicas.is_held(id) {
                self.settle_view(id, world);
                self.activate(id, world);
            }
        }
        reviewed
    }

    fn settle_view(&mut self, id: ReplicaId, world: &Published) {
        let before = self.replicas.get(id);
        let view = world.interest.view(self.peer, before.root);
        if view == before.view {
            return;
        }
        self.replicas.table_mut().edit(id, |replica| replica.view = view);
        if before.may_be_held {
            self.replicas.unsettle(id, before.view.flips(view), world.clock.tick);
            self.backlog.mark(id);
        }
        if view.is_owner() {
            self.backlog.promote(id);
        }
    }

    fn activate(&mut self, id: ReplicaId, world: &Published) {
        if self.replicas.table().phase(id) != Phase::Entering {
            return;
        }
        self.replicas.set_phase(id, Phase::Active);
        self.backlog.mark(id);
        // It is still relevant, so an early snapshot would be out of date.
        if let Some(early) = self.unshown.get_mut(&id) {
            *early = None;
        }
        let (root, tick) = (self.replicas.root_id(id), world.clock.tick);
        while let Some(holder) = self.references.take_holder_of(root) {
            if self.replicas.is_held(holder) {
                self.references.begin_resolving(holder, root, tick);
                self.replicas.table_mut().edit(holder, |replica| replica.is_resolving = true);
                if references::has_initial_references(&self.replicas.get(holder), world) {
                    self.replicas.unsettle(holder, View::INITIAL_REFERENCES, tick);
                }
                self.backlog.mark(holder);
            }
        }
    }

    /// Due when a tick's departures are done. Returns how many roots the connection may take on before the next.
    #[inline]
    pub(super) fn end_tick(&mut self, is_established: bool, intake: usize) -> usize {
        self.has_intake = intake > 0;
        self.replicas.expect(intake);
        self.despawns.end_tick();
        if !self.unshown.is_empty() {
            self.unshown.clear();
        }
        if is_established {
            self.first_sync.tick(self.has_intake);
        }
        self.intake_quota()
    }

    pub(super) fn intake_quota(&mut self) -> usize {
        let sent = std::mem::take(&mut self.spawns_sent);
        UNSENT_SPAWNS.saturating_sub(self.replicas.unsent()).max(sent).min(INTAKE_PER_TICK)
    }
}

/// What the scheduler asks, and what becomes of packets.
impl Outbound {
    #[inline]
    pub(crate) fn has_work(&self, world: &Published) -> bool {
        self.is_waiting(Class::Despawns) || self.backlog.has_work(world.clock.tick)
    }

    #[inline]
    pub(crate) fn is_waiting(&self, class: Class) -> bool {
        match class {
            Class::Despawns => self.despawns.waiting() > 0 || self.first_sync.is_due(),
            Class::Spawns | Class::OwnedSpawns if self.despawns.is_behind() => false,
            _ => self.backlog.is_waiting(class),
        }
    }

    /// Takes in this tick's changes, unless that has been done. The objects can count on this many bits.
    #[inline]
    pub(crate) fn plan(&mut self, bits: usize, world: &Published) {
        let (tick, replicas) = (world.clock.tick, &self.replicas);
        if !self.backlog.needs_plan(tick) {
            return;
        }
        let is_owed = |id| {
            let replica = replicas.get(id);
            replica.phase == Phase::Active && (replica.acked < replica.sent || records::has_news(&replica, world))
        };
        let rank = |id| {
            let replica =
                Some(replicas.get(id)).filter(|replica| replica.phase == Phase::Active && !replica.is_paused)?;
            let class = match (replica.view.is_owner(), replica.has_been_sent()) {
                (false, false) => Class::Spawns,
                (false, true) => Class::Updates,
                (true, false) => Class::OwnedSpawns,
                (true, true) => Class::OwnedUpdates,
            };
            let born = if replica.has_been_sent() { Tick::default() } else { world.store[replica.root].born };
            let priority = world.interest.priority(self.peer, replica.root);
            Some(Rank {
                class,
                priority,
                born,
                was_just_sent: replica.sent.0 + 2 >= tick.0,
                phase: replica.root.phase(),
            })
        };
        let for_despawns = if self.despawns.is_behind() { bits } else { self.despawns.waiting() * DESPAWN_BITS };
        self.backlog.plan(tick, bits.saturating_sub(for_despawns), is_owed, rank);
    }

    #[inline]
    pub(crate) fn write_clock(&self, packet: &mut Packet<'_>, world: &Published) {
        world.time_code.write_current(&mut packet.w, world.clock, self.acked_clock);
    }

    #[inline]
    pub(crate) fn on_packet_sent(&mut self, sequence: u64) {
        self.count_packet();
        self.sent.seal(sequence);
        self.despawns.on_packet_sent(sequence);
        self.first_sync.on_packet_sent(sequence);
    }

    /// Due before the fates that have become known together, with the `newest` packet of them that arrived.
    #[inline]
    pub(crate) fn begin_acknowledgements(&mut self, newest: Outcome, world: &Published) {
        self.baselines.begin(newest, world);
    }

    pub(crate) fn on_fate(&mut self, Outcome { sequence, clock, fate }: Outcome, world: &Published) {
        if fate.delivered() && self.acked_clock.is_none_or(|acked| acked.tick < clock.tick) {
            self.acked_clock = Some(clock);
        }
        if let Some(known) = self.known.as_mut().filter(|_| fate == Fate::Lost) {
            known.on_loss(clock);
        }
        let sent = std::mem::take(&mut self.sent);
        for ids in sent.slices(sequence) {
            if fate.delivered() {
                self.acknowledge_all(ids, sequence, clock.tick, world);
            } else {
                let newest = ids.iter().filter(|&&id| self.replicas.get(id).sent == clock.tick);
                newest.for_each(|&id| self.backlog.on_lost(id));
            }
        }
        self.sent = sent;
        self.despawns.on_fate(sequence, fate, |id| self.replicas.remove(id));
        self.first_sync.on_fate(sequence, fate);
    }

    fn acknowledge_all(&mut self, mut ids: &[ReplicaId], sequence: u64, tick: Tick, world: &Published) {
        if self.baselines.is_overtaken(sequence) {
            for &id in ids {
                if self.replicas.get(id).sent <= tick {
                    self.acknowledge(id, tick);
                }
            }
            return;
        }
        let kept = self.baselines.kept(sequence, tick, world);
        self.replicas.table().prefetch_start(ids);
        while let [id, later @ ..] = self.replicas.table_mut().acknowledge_steady(ids, tick, kept.clone()) {
            self.acknowledge(*id, tick);
            ids = later;
        }
    }

    fn acknowledge(&mut self, id: ReplicaId, tick: Tick) {
        if self.replicas.acknowledge(id, tick) {
            self.first_sync.on_done(id);
        }
        if self.replicas.get(id).is_resolving && !self.references.on_acknowledged(id, tick) {
            self.replicas.table_mut().edit(id, |replica| replica.is_resolving = false);
        }
    }

    #[inline]
    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.sent.forget_before(oldest);
        self.despawns.forget_before(oldest);
        self.first_sync.forget_before(oldest);
    }

    pub(super) fn add_to(&self, stats: &mut Stats) {
        stats.updates_sent = self.updates_sent;
        stats.baseline_fallbacks = self.fallbacks;
        stats.scheduler_steps += self.backlog.steps();
        stats.load.objects_waiting += self.backlog.len() + self.despawns.waiting();
    }
}
