//! Which replicas one connection is to be sent, and in what order.
//!
//! Replicas are marked as they change. If all that is marked in a tick will fit, it is one batch and needs no order.
//! Otherwise each takes a place in its class, and batches are taken from the front as there is room.

mod lane;
mod places;
mod spawns;
mod updates;

use super::bits::ReplicaSet;
use crate::replication::ids::ReplicaId;
use crate::tick::Tick;
use lane::{Cause, Lane};
use places::Places;

/// What the scheduler shares the objects' bytes among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Spawns,
    Updates,
    OwnedSpawns,
    OwnedUpdates,
    /// These have a queue of their own, and no lane here.
    Despawns,
}

/// What a replica's place depends on.
pub(super) struct Rank {
    pub(super) class: Class,
    pub(super) priority: f32,
    pub(super) born: Tick,
    pub(super) was_just_sent: bool,
    /// That of its root.
    pub(super) phase: u8,
}

pub(super) struct Backlog {
    marks: ReplicaSet,
    /// False only if there is nothing to plan, so that an idle connection need not look.
    has_news: bool,
    /// Replicas that keep their place, as their last update was lost or held back. They are looked at only when a tick is
    /// planned, since an acknowledgement may merely be late.
    lost: Vec<ReplicaId>,
    promoted: ReplicaSet,
    has_promoted: bool,
    planned: Option<Tick>,
    /// The batch of updates is all that was marked, in no order of importance.
    is_unranked: bool,
    places: Places,
    lanes: [Lane; 4],
    replicas: usize,
    steps: u64,
}

impl Default for Backlog {
    fn default() -> Self {
        Self {
            marks: ReplicaSet::default(),
            has_news: false,
            lost: Vec::new(),
            promoted: ReplicaSet::default(),
            has_promoted: false,
            planned: None,
            is_unranked: false,
            places: Places::default(),
            lanes: [Class::Spawns, Class::Updates, Class::OwnedSpawns, Class::OwnedUpdates].map(Lane::new),
            replicas: 0,
            steps: 0,
        }
    }
}

impl Backlog {
    pub(super) fn make_room(&mut self, replicas: usize) {
        self.marks.make_room(replicas);
        self.replicas = replicas;
    }

    #[inline]
    pub(super) fn mark(&mut self, id: ReplicaId) {
        self.marks.set(id);
        self.has_news = true;
    }

    /// Those marked since the last plan.
    pub(super) fn marked(&self) -> impl Iterator<Item = ReplicaId> {
        self.marks.iter()
    }

    pub(super) fn on_lost(&mut self, id: ReplicaId) {
        self.lost.push(id);
        self.has_news = true;
    }

    /// A replica has become more important, so if it waits, its place may be too far back.
    pub(super) fn promote(&mut self, id: ReplicaId) {
        if self.places.waiting().contains(id) {
            self.promoted.insert(id);
            self.has_promoted = true;
            self.has_news = true;
        }
    }

    /// A replica has been sent by other means, or has gone. If it is in a batch, the writer passes over it.
    pub(super) fn remove(&mut self, id: ReplicaId) {
        self.marks.remove(id);
        self.places.remove(id);
    }

    pub(super) fn len(&self) -> usize {
        self.places.len() + self.lanes.iter().map(|lane| lane.rest().len()).sum::<usize>()
    }

    /// How many replicas it has ranked or handed out.
    pub(super) fn steps(&self) -> u64 {
        self.steps
    }

    #[inline]
    pub(super) fn needs_plan(&self, tick: Tick) -> bool {
        self.planned != Some(tick) && (self.has_news || (self.is_unranked && self.is_waiting(Class::Updates)))
    }

    #[inline]
    pub(super) fn has_work(&self, tick: Tick) -> bool {
        self.needs_plan(tick) || self.places.len() > 0 || self.lanes.iter().any(|lane| !lane.rest().is_empty())
    }

    #[inline]
    pub(super) fn is_waiting(&self, class: Class) -> bool {
        let lane = &self.lanes[class as usize];
        !lane.rest().is_empty() || (self.places.len() > 0 && lane.has_entries())
    }

    /// Takes in this tick's marks. `bits` is what the objects can count on. `is_owed` says whether a replica whose update
    /// was lost still needs one, and `rank` gives `None` for one that is not to be sent.
    pub(super) fn plan(
        &mut self,
        tick: Tick,
        bits: usize,
        is_owed: impl Fn(ReplicaId) -> bool,
        rank: impl Fn(ReplicaId) -> Option<Rank>,
    ) {
        self.planned = Some(tick);
        self.has_news = false;
        self.lost.retain(|&id| is_owed(id));
        self.lost.iter().for_each(|&id| self.marks.set(id));
        let is_behind = self.places.len() > 0 || self.lanes.iter().any(|lane| !lane.rest().is_empty());
        if !is_behind {
            let updates = &mut self.lanes[Class::Updates as usize];
            self.marks.drain_into(updates.new_batch());
            self.is_unranked = true;
            if updates.rest().len() * updates.usual_bits() <= bits {
                return self.lost.clear();
            }
        }
        self.steps += self.lanes.iter_mut().map(|lane| lane.advance_to(tick)).sum::<u64>();
        self.rank_marks(rank);
    }

    fn rank_marks(&mut self, rank: impl Fn(ReplicaId) -> Option<Rank>) {
        if std::mem::take(&mut self.is_unranked) {
            let updates = &mut self.lanes[Class::Updates as usize];
            updates.rest().iter().for_each(|&id| self.marks.set(id));
            updates.new_batch();
        }
        // What is left of a batch goes first, with this tick's changes.
        self.lanes.iter().flat_map(Lane::rest).for_each(|&id| _ = self.marks.remove(id));

        let mut list = std::mem::take(&mut self.lost);
        self.add_all(&mut list, Cause::Lost, &rank);
        if std::mem::take(&mut self.has_promoted) {
            self.promoted.drain_into(&mut list);
            list.retain(|&id| self.places.waiting().contains(id));
            self.add_all(&mut list, Cause::Promoted, &rank);
        }
        self.marks.subtract(self.places.waiting());
        self.marks.drain_into(&mut list);
        self.add_all(&mut list, Cause::Changed, &rank);
        self.lost = list;
        self.lanes.iter_mut().for_each(|lane| lane.drop_stale(&self.places));
    }

    fn add_all(&mut self, ids: &mut Vec<ReplicaId>, cause: Cause, rank: impl Fn(ReplicaId) -> Option<Rank>) {
        self.steps += ids.len() as u64;
        for id in ids.drain(..) {
            if let Some(rank) = rank(id) {
                let spread = id.index() as f32 / self.replicas as f32;
                self.lanes[rank.class as usize].add(id, &rank, cause, spread, &mut self.places);
            }
        }
    }

    /// The replicas of a class that are to be written next, in ascending order. A new batch fills about `bits`.
    #[inline]
    pub(super) fn batch(&mut self, class: Class, bits: usize, tick: Tick) -> &[ReplicaId] {
        let lane = &mut self.lanes[class as usize];
        if lane.rest().is_empty() && self.places.len() > 0 {
            self.steps += lane.advance_to(tick);
            lane.select(bits, &mut self.places);
        }
        lane.rest()
    }

    #[inline]
    pub(super) fn rest(&self, class: Class) -> &[ReplicaId] {
        self.lanes[class as usize].rest()
    }

    #[inline]
    pub(super) fn advance(&mut self, class: Class, count: usize) {
        self.lanes[class as usize].advance(count);
        self.steps += count as u64;
    }

    #[inline]
    pub(super) fn on_written(&mut self, class: Class, records: usize, bits: usize) {
        self.lanes[class as usize].on_written(records, bits);
    }
}
