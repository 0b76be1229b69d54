//! What one connection holds of the world, and what it is owed. `writer` sends it.

use std::collections::{BTreeSet, VecDeque};

use bitvec::vec::BitVec;
use netblob_core::ObjectId;

use super::body::Encoder;
use super::handle::DespawnReason;
use super::view::View;
use super::world::World;
use crate::Map;
use crate::connection::{Fate, Journal, Outcome};
use crate::payload::Payload;
use crate::tick::Clock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Relevant from the next tick on.
    Entering,
    Active,
    /// No longer relevant. Its attachments go first.
    Leaving,
    /// Its despawn is on the way.
    Despawning,
    Free,
}

/// What every update and acknowledgement reads, kept small and within one cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Replica {
    /// The newest tick acknowledged; before the first, the tick before it entered.
    pub(super) acked: u64,
    /// The newest tick sent, or the first at which its despawn was.
    pub(super) sent: u64,
    pub(super) root: u32,
    pub(super) view: View,
    /// Conditions that flipped, and that no acknowledged update has accounted for.
    pub(super) unsettled: View,
    pub(super) phase: Phase,
    pub(super) spawned: bool,
    /// Something was sent, so a despawn is owed.
    pub(super) owed: bool,
    pub(super) paused: bool,
}

pub(super) struct Details {
    pub(super) id: ObjectId,
    unsettled_at: u64,
    /// A snapshot of this tick is in the object's queue, ahead of any later attachment.
    pub(super) snapshot: u64,
    pub(super) priority: f32,
    pauses: u32,
    pub(super) reason: DespawnReason,
    /// It is part of the first sync, and has not arrived.
    initial: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Carried {
    Update(u32),
    Despawn(u32),
    Synced,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum FirstSync {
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

/// The replicas to send in this tick, in order.
#[derive(Default)]
pub(super) struct Agenda {
    pub(super) tick: u64,
    pub(super) locals: Vec<u32>,
    pub(super) next: usize,
    /// The order of the code for the gaps, if the numbers ascend. Otherwise they are in order of priority.
    pub(super) gaps: Option<u32>,
    /// A running mean of a record's bits.
    pub(super) usual_bits: usize,
}

#[derive(Default)]
pub(crate) struct Replicas {
    pub(super) index: u32,
    pub(super) replicas: Vec<Replica>,
    pub(super) details: Vec<Details>,
    by_id: Map<ObjectId, u32>,
    free: Vec<u32>,
    /// Replicas with something to send.
    pub(super) dirty: BitVec,
    pub(super) any_dirty: bool,
    /// Replicas whose newest update was lost. They are not dirty yet, as its acknowledgement may only be late.
    pub(super) lost: Vec<u32>,
    /// Replicas whose phase or view the next tick has to settle.
    pub(super) review: Vec<u32>,
    /// Replicas that are `Leaving`.
    leaving: Vec<u32>,
    pub(super) despawns: VecDeque<u32>,
    /// Hidden roots, and the replicas that were sent without their reference to them.
    pub(super) withheld: BTreeSet<(ObjectId, u32)>,
    pub(super) withheld_kept: usize,
    pub(super) first_sync: FirstSync,
    pub(super) journal: Journal<Carried>,
    /// The newest clock that the client is known to have.
    pub(super) acked_clock: Option<Clock>,

    pub(super) agenda: Agenda,
    pub(super) encoder: Encoder,
    pub(crate) frozen: Vec<Frozen>,
    /// Bodies encoded since the last tick.
    pub(super) encoded: usize,
    pub(crate) updates_sent: u64,
    pub(crate) fallbacks: u64,
}

impl Replicas {
    pub(super) fn new(index: u32) -> Self {
        Self { index, ..Self::default() }
    }

    #[inline]
    pub(super) fn find(&self, root: ObjectId) -> Option<u32> {
        self.by_id.get(&root).copied()
    }

    #[inline]
    pub(super) fn is_held(&self, local: u32) -> bool {
        matches!(self.replicas[local as usize].phase, Phase::Entering | Phase::Active)
    }

    #[inline]
    pub(super) fn mark(&mut self, local: u32) {
        self.dirty.as_raw_mut_slice()[(local / usize::BITS) as usize] |= 1 << (local % usize::BITS);
        self.any_dirty = true;
    }

    /// Makes a root that is not held relevant from the tick after `tick`, and returns its number.
    pub(super) fn enter(&mut self, id: ObjectId, tick: u64) -> u32 {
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
            Some(local) if self.replicas[local as usize].phase == Phase::Leaving => {
                self.replicas[local as usize].phase = Phase::Entering;
                local
            }
            // It keeps its number, so the client orders the despawn and the new spawn by their ticks.
            Some(local) => {
                (self.replicas[local as usize], self.details[local as usize]) =
                    (Replica { owed: true, ..fresh }, details);
                local
            }
            None => self.insert(fresh, details),
        };
        self.review.push(local);
        local
    }

    fn insert(&mut self, replica: Replica, details: Details) -> u32 {
        let local = self.free.pop().unwrap_or(self.replicas.len() as u32);
        self.by_id.insert(details.id, local);
        if (local as usize) < self.replicas.len() {
            (self.replicas[local as usize], self.details[local as usize]) = (replica, details);
        } else {
            self.replicas.push(replica);
            self.details.push(details);
            self.dirty.push(false);
        }
        local
    }

    pub(super) fn leave(&mut self, local: u32) {
        self.replicas[local as usize].phase = Phase::Leaving;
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
            let (replica, details) = (&mut self.replicas[local as usize], &mut self.details[local as usize]);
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
            (replica.phase, replica.sent) = (Phase::Despawning, world.clock.tick);
            if world.store.get(details.id).is_err() {
                details.reason = DespawnReason::Despawned;
            }
            self.despawns.push_back(local);
            false
        });
        self.leaving = leaving;
    }

    fn remove(&mut self, local: u32) {
        self.replicas[local as usize].phase = Phase::Free;
        self.by_id.remove(&self.details[local as usize].id);
        self.free.push(local);
    }

    /// Sends the fields of these conditions, and sends absolute values, until an update from `tick` on is acknowledged.
    pub(super) fn unsettle(&mut self, local: u32, conditions: View, tick: u64) {
        self.replicas[local as usize].unsettled |= conditions;
        self.details[local as usize].unsettled_at = tick;
        self.mark(local);
    }

    /// Gives a replica its view at `tick`, and starts it if it was entering.
    pub(super) fn settle_view(&mut self, local: u32, view: View, tick: u64) {
        let replica = &mut self.replicas[local as usize];
        let flips = std::mem::replace(&mut replica.view, view).flips(view);
        let entering = replica.phase == Phase::Entering;
        if entering {
            replica.phase = Phase::Active;
        }
        if flips != View::NONE && replica.owed {
            self.unsettle(local, flips, tick);
        }
        if entering {
            self.mark(local);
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
        self.replicas[local as usize].paused = true;
    }

    /// Whether a replica is relevant, but paused.
    pub(crate) fn is_stalled(&self, local: u32) -> bool {
        self.replicas[local as usize].paused && self.replicas[local as usize].phase == Phase::Active
    }

    /// Ends one pause. `delivered` is the tick of the snapshot that it was for, if it was for one.
    pub(crate) fn resume(&mut self, local: u32, delivered: Option<u64>) {
        self.details[local as usize].pauses -= 1;
        self.replicas[local as usize].paused = self.details[local as usize].pauses > 0;
        if let Some(tick) = delivered {
            self.acknowledge(local, tick);
        }
    }

    #[inline]
    fn acknowledge(&mut self, local: u32, tick: u64) {
        let replica = &mut self.replicas[local as usize];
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
                for (replica, details) in self.replicas.iter().zip(&mut self.details) {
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
        let journal = std::mem::take(&mut self.journal);
        let updated = |carried: &Carried| if let Carried::Update(local) = *carried { Some(local) } else { None };
        prefetch(&self.replicas, journal.items(sequence).filter_map(updated));
        for &carried in journal.items(sequence) {
            match carried {
                Carried::Update(local) if fate.delivered() => self.acknowledge(local, clock.tick),
                Carried::Update(local) if self.replicas[local as usize].sent == clock.tick => self.lost.push(local),
                Carried::Despawn(local) => {
                    let replica = self.replicas[local as usize];
                    match fate {
                        _ if replica.phase != Phase::Despawning || replica.sent > clock.tick => {}
                        Fate::Lost => self.despawns.push_back(local),
                        _ => self.remove(local),
                    }
                }
                Carried::Synced if fate == Fate::Lost => self.first_sync = FirstSync::Awaiting(0),
                _ => {}
            }
        }
        self.journal = journal;
    }

    pub(crate) fn seal(&mut self, sequence: u64) {
        self.journal.seal(sequence);
    }

    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.journal.forget_before(oldest);
    }
}

/// Brings replicas into the cache. A loop this short has many misses under way at once, where the loops that use them
/// would wait for each in turn.
#[inline]
pub(super) fn prefetch(replicas: &[Replica], locals: impl Iterator<Item = u32>) {
    std::hint::black_box(locals.fold(0, |all, local| all ^ replicas[local as usize].acked));
}
