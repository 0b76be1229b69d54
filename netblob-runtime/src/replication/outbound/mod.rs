//! What one connection holds of the world, and what it is owed. `writer` sends it.

pub(crate) mod agenda;
pub(crate) mod fast_path;
pub(crate) mod records;
pub(crate) mod table;

use std::collections::{BTreeSet, VecDeque};

use netblob_core::ObjectId;

use super::encode::body::Encoder;
use super::format::view::View;
use super::handle::DespawnReason;
use super::outbound::agenda::Agenda;
use super::outbound::table::{Phase, Replica, Table};
use super::world::World;
use crate::connection::{Fate, Journal, Outcome};
use crate::map::Map;
use crate::packet::payload::Payload;
use crate::tick::Clock;

/// What is seldom read of a replica.
pub(in crate::replication) struct Details {
    pub(in crate::replication) id: ObjectId,
    unsettled_at: u64,
    /// A snapshot of this tick is in the object's queue, ahead of any later attachment.
    pub(in crate::replication) snapshot: u64,
    pub(in crate::replication) priority: f32,
    pauses: u32,
    pub(in crate::replication) reason: DespawnReason,
    /// It is part of the first sync, and has not arrived.
    initial: bool,
}

#[derive(Clone, Copy)]
pub(in crate::replication) enum Announcement {
    Despawn(u32),
    Synced,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::replication) enum FirstSync {
    #[default]
    NotBegun,
    /// The game has until the next tick to say what the new client sees.
    Settling,
    Awaiting(usize),
    Announced,
}

/// An update that travels as a reliable blob: it is resent as it is, and applied whole.
pub(crate) struct Frozen {
    pub(crate) local: u32,
    pub(crate) root: ObjectId,
    pub(crate) tick: u64,
    pub(crate) payload: Payload,
}

#[derive(Default)]
pub(crate) struct Replicas {
    pub(in crate::replication) index: u32,
    pub(in crate::replication) table: Table,
    pub(in crate::replication) details: Vec<Details>,
    by_id: Map<ObjectId, u32>,
    free: Vec<u32>,
    pub(in crate::replication) agenda: Agenda,
    /// Replicas whose newest update was lost. They are not on the agenda yet, as its acknowledgement may only be late.
    pub(in crate::replication) lost: Vec<u32>,
    /// Replicas whose phase or view the next tick has to settle.
    pub(in crate::replication) review: Vec<u32>,
    /// Replicas that are `Leaving`.
    leaving: Vec<u32>,
    pub(in crate::replication) despawns: VecDeque<u32>,
    /// Hidden roots, and the replicas that were sent without their reference to them.
    pub(in crate::replication) withheld: BTreeSet<(ObjectId, u32)>,
    pub(in crate::replication) withheld_kept: usize,
    pub(in crate::replication) first_sync: FirstSync,
    /// The replicas that each packet updated.
    pub(in crate::replication) updates: Journal<u32>,
    pub(in crate::replication) news: Journal<Announcement>,
    /// The newest clock that the client is known to have.
    pub(in crate::replication) acked_clock: Option<Clock>,

    pub(in crate::replication) encoder: Encoder,
    pub(crate) frozen: Vec<Frozen>,
    pub(crate) updates_sent: u64,
    pub(crate) fallbacks: u64,
}

impl Replicas {
    pub(in crate::replication) fn new(index: u32) -> Self {
        Self { index, ..Self::default() }
    }

    #[inline]
    pub(in crate::replication) fn find(&self, root: ObjectId) -> Option<u32> {
        self.by_id.get(&root).copied()
    }

    #[inline]
    pub(in crate::replication) fn is_held(&self, local: u32) -> bool {
        matches!(self.table.phase(local), Phase::Entering | Phase::Active)
    }

    /// Makes a root that is not held relevant from the tick after `tick`, and returns its number.
    pub(in crate::replication) fn enter(&mut self, id: ObjectId, tick: u64) -> u32 {
        let fresh = Replica {
            acked: tick,
            sent: tick,
            root: id.index(),
            view: View::NONE,
            unsettled: View::NONE,
            phase: Phase::Entering,
            spawned: false,
            owed: false,
            paused: false,
        };
        let reason = DespawnReason::Irrelevant;
        let details = Details { id, unsettled_at: 0, snapshot: 0, priority: 0.0, pauses: 0, reason, initial: false };
        let local = match self.find(id) {
            Some(local) if self.table.phase(local) == Phase::Leaving => {
                self.table.edit(local, |replica| replica.phase = Phase::Entering);
                local
            }
            // It keeps its number, so the client orders the despawn and the new spawn by their ticks.
            Some(local) => {
                self.table.set(local, Replica { owed: true, ..fresh });
                self.details[local as usize] = details;
                local
            }
            None => self.insert(fresh, details),
        };
        self.review.push(local);
        local
    }

    fn insert(&mut self, replica: Replica, details: Details) -> u32 {
        let local = self.free.pop().unwrap_or(self.table.len());
        self.by_id.insert(details.id, local);
        self.table.set(local, replica);
        match self.details.get_mut(local as usize) {
            Some(reused) => *reused = details,
            None => self.details.push(details),
        }
        self.agenda.make_room(self.details.len());
        local
    }

    pub(in crate::replication) fn leave(&mut self, local: u32) {
        self.table.edit(local, |replica| replica.phase = Phase::Leaving);
        self.leaving.push(local);
        self.arrived(local);
    }

    /// Turns leaving replicas into despawns, once they have `drained`.
    pub(crate) fn see_off(&mut self, world: &World, mut drained: impl FnMut(ObjectId) -> bool) {
        if self.leaving.is_empty() {
            return;
        }
        let mut leaving = std::mem::take(&mut self.leaving);
        leaving.retain(|&local| {
            let (replica, details) = (self.table.get(local), &mut self.details[local as usize]);
            if replica.phase != Phase::Leaving {
                return false;
            }
            if replica.paused || !drained(details.id) {
                return true;
            }
            if !replica.owed {
                self.remove(local);
                return false;
            }
            self.table.set(local, Replica { phase: Phase::Despawning, sent: world.clock.tick, ..replica });
            if world.store.get(details.id).is_err() {
                details.reason = DespawnReason::Despawned;
            }
            self.despawns.push_back(local);
            false
        });
        self.leaving = leaving;
    }

    fn remove(&mut self, local: u32) {
        self.table.edit(local, |replica| replica.phase = Phase::Free);
        self.by_id.remove(&self.details[local as usize].id);
        self.free.push(local);
    }

    /// Sends the fields of these conditions, and sends absolute values, until an update from `tick` on is acknowledged.
    pub(in crate::replication) fn unsettle(&mut self, local: u32, conditions: View, tick: u64) {
        self.table.edit(local, |replica| replica.unsettled |= conditions);
        self.details[local as usize].unsettled_at = tick;
        self.agenda.mark(local);
    }

    /// Gives a replica its view at `tick`, and starts it if it was entering.
    pub(in crate::replication) fn settle_view(&mut self, local: u32, view: View, tick: u64) {
        let before = self.table.get(local);
        let (flips, entering) = (before.view.flips(view), before.phase == Phase::Entering);
        self.table.set(local, Replica { view, phase: if entering { Phase::Active } else { before.phase }, ..before });
        if flips != View::NONE && before.owed {
            self.unsettle(local, flips, tick);
        }
        if entering {
            self.agenda.mark(local);
            let id = self.details[local as usize].id;
            while let Some(&(_, holder)) = self.withheld.range((id, 0)..=(id, u32::MAX)).next() {
                self.withheld.remove(&(id, holder));
                self.unsettle(holder, View::REFERENCES, tick);
            }
        }
    }

    /// Holds back a replica's updates until [`Replicas::resume`].
    pub(crate) fn pause(&mut self, local: u32) {
        self.details[local as usize].pauses += 1;
        self.table.edit(local, |replica| replica.paused = true);
    }

    /// Whether a replica is relevant, but paused.
    pub(crate) fn is_stalled(&self, local: u32) -> bool {
        matches!(self.table.get(local), Replica { paused: true, phase: Phase::Active, .. })
    }

    /// Ends one pause. `delivered` is the tick of the snapshot that it was for, if it was for one.
    pub(crate) fn resume(&mut self, local: u32, delivered: Option<u64>) {
        self.details[local as usize].pauses -= 1;
        self.table.edit(local, |replica| replica.paused = self.details[local as usize].pauses > 0);
        if let Some(tick) = delivered {
            self.acknowledge(local, tick);
        }
    }

    fn acknowledge_all(&mut self, mut locals: &[u32], tick: u64) {
        self.table.prefetch_start(locals);
        while let [local, later @ ..] = self.table.acknowledge_plain(locals, tick) {
            self.acknowledge(*local, tick);
            locals = later;
        }
    }

    fn acknowledge(&mut self, local: u32, tick: u64) {
        let mut replica = self.table.get(local);
        if replica.unsettled != View::NONE && tick >= self.details[local as usize].unsettled_at {
            replica.unsettled = View::NONE;
        }
        // A packet about an earlier holder of this number is older than `acked`.
        if tick > replica.acked {
            replica.acked = tick;
            if !std::mem::replace(&mut replica.spawned, true) {
                self.arrived(local);
            }
        }
        self.table.set(local, replica);
    }

    fn arrived(&mut self, local: u32) {
        if std::mem::take(&mut self.details[local as usize].initial)
            && let FirstSync::Awaiting(count) = &mut self.first_sync
        {
            *count -= 1;
        }
    }

    /// Called on every tick of an established connection. What is held on the second is the first sync.
    #[inline]
    pub(crate) fn advance_first_sync(&mut self) {
        self.first_sync = match self.first_sync {
            FirstSync::NotBegun => FirstSync::Settling,
            FirstSync::Settling => {
                for (local, details) in (0..).zip(&mut self.details) {
                    let replica = self.table.get(local);
                    details.initial = replica.phase == Phase::Active && !replica.spawned;
                }
                FirstSync::Awaiting(self.details.iter().filter(|details| details.initial).count())
            }
            later => later,
        };
    }

    pub(crate) fn settle(&mut self, Outcome { sequence, clock, fate }: Outcome) {
        if fate.delivered() && self.acked_clock.is_none_or(|acked| acked.tick < clock.tick) {
            self.acked_clock = Some(clock);
        }
        let updates = std::mem::take(&mut self.updates);
        for part in updates.slices(sequence) {
            if fate.delivered() {
                self.acknowledge_all(part, clock.tick);
            } else {
                self.lost.extend(part.iter().filter(|&&local| self.table.get(local).sent == clock.tick));
            }
        }
        self.updates = updates;

        let news = std::mem::take(&mut self.news);
        for &item in news.items(sequence) {
            match item {
                Announcement::Despawn(local) => {
                    let replica = self.table.get(local);
                    match fate {
                        _ if replica.phase != Phase::Despawning || replica.sent > clock.tick => {}
                        Fate::Lost => self.despawns.push_back(local),
                        _ => self.remove(local),
                    }
                }
                Announcement::Synced if fate == Fate::Lost => self.first_sync = FirstSync::Awaiting(0),
                Announcement::Synced => {}
            }
        }
        self.news = news;
    }

    pub(crate) fn seal(&mut self, sequence: u64) {
        self.updates.seal(sequence);
        self.news.seal(sequence);
    }

    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.updates.forget_before(oldest);
        self.news.forget_before(oldest);
    }
}
