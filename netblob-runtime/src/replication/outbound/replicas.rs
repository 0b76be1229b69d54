//! One connection's replicas: their numbers, their phases, and what has been sent and acknowledged of each.

use netblob_core::ObjectId;

use super::compact::Table;
use super::replica::{Phase, Replica};
use crate::map::Map;
use crate::replication::format::view::View;
use crate::replication::ids::{ReplicaId, Slot};
use crate::tick::Tick;

const SLOTS_PER_TABLE: usize = 1 << 15;

/// The replica of each root. It is in several tables by slot, so that growing one takes no tick long.
#[derive(Default)]
struct ByRoot(Vec<Map<ObjectId, ReplicaId>>);

impl ByRoot {
    #[inline]
    fn get(&self, root: ObjectId) -> Option<ReplicaId> {
        self.0.get(Slot::of(root).index() / SLOTS_PER_TABLE)?.get(&root).copied()
    }

    fn table_of(&mut self, root: ObjectId) -> &mut Map<ObjectId, ReplicaId> {
        let table = Slot::of(root).index() / SLOTS_PER_TABLE;
        self.0.resize_with(self.0.len().max(table + 1), Map::default);
        &mut self.0[table]
    }
}

/// What is seldom read of a replica.
struct Details {
    root: ObjectId,
    /// An update of this tick or a later one settles its unsettled conditions.
    unsettled_at: Tick,
    first_sent: Option<Tick>,
    /// It came back while its despawn was on its way, so the client may still hold it from before.
    has_returned: bool,
    pauses: u32,
}

#[derive(Default)]
pub(super) struct Replicas {
    table: Table,
    details: Vec<Details>,
    by_root: ByRoot,
    free: Vec<ReplicaId>,
    /// How many have never been sent.
    unsent: usize,
}

impl Replicas {
    #[inline]
    pub(super) fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub(super) fn table_mut(&mut self) -> &mut Table {
        &mut self.table
    }

    /// Makes room early in a large join, as moving the lists when they are long would hold up a tick.
    #[inline]
    pub(super) fn expect(&mut self, roots: usize) {
        if roots > SLOTS_PER_TABLE.max(self.len()) {
            self.table.reserve(roots);
            self.details.reserve(roots);
        }
    }

    /// One past the highest number ever used.
    pub(super) fn len(&self) -> usize {
        self.details.len()
    }

    pub(super) fn unsent(&self) -> usize {
        self.unsent
    }

    #[inline]
    pub(super) fn get(&self, id: ReplicaId) -> Replica {
        self.table.get(id)
    }

    #[inline]
    pub(super) fn find(&self, root: ObjectId) -> Option<ReplicaId> {
        self.by_root.get(root)
    }

    pub(super) fn root_id(&self, id: ReplicaId) -> ObjectId {
        self.details[id].root
    }

    /// The oldest tick at which the client may hold a root, if it may hold it at all.
    pub(super) fn oldest_held(&self, id: ReplicaId) -> Option<Tick> {
        match self.get(id) {
            replica if replica.is_spawned => Some(replica.acked),
            _ if self.details[id].has_returned => Some(Tick::default()),
            _ => self.details[id].first_sent,
        }
    }

    #[inline]
    pub(super) fn is_held(&self, id: ReplicaId) -> bool {
        matches!(self.table.phase(id), Phase::Entering | Phase::Active)
    }

    pub(super) fn set_phase(&mut self, id: ReplicaId, phase: Phase) {
        self.table.edit(id, |replica| replica.phase = phase);
    }

    /// Makes a root that is not held relevant from the tick after `tick`. Also says whether that undoes a despawn.
    pub(super) fn enter(&mut self, root: ObjectId, tick: Tick) -> (ReplicaId, bool) {
        let known = self.find(root);
        if let Some(id) = known.filter(|&id| self.table.phase(id) == Phase::Leaving) {
            self.set_phase(id, Phase::Entering);
            return (id, false);
        }
        // One that returns keeps its number, so the client orders the despawn and the new spawn by their ticks.
        let id = known.or_else(|| self.free.pop()).unwrap_or(ReplicaId::new(self.len()));
        self.by_root.table_of(root).insert(root, id);
        let has_returned = known.is_some();
        self.table.set(id, Replica::entering(Slot::of(root), tick, has_returned));
        id.put(&mut self.details, Details { root, unsettled_at: tick, first_sent: None, has_returned, pauses: 0 });
        self.unsent += 1;
        (id, has_returned)
    }

    /// Ends the leaving of a replica. Says whether the client is owed a despawn; if not, the number is free.
    pub(super) fn depart(&mut self, id: ReplicaId) -> bool {
        let replica = self.get(id);
        self.unsent -= usize::from(!replica.has_been_sent());
        match replica.may_be_held {
            true => self.set_phase(id, Phase::Despawning),
            false => self.remove(id),
        }
        replica.may_be_held
    }

    pub(super) fn remove(&mut self, id: ReplicaId) {
        self.set_phase(id, Phase::Free);
        let root = self.details[id].root;
        self.by_root.table_of(root).remove(&root);
        self.free.push(id);
    }

    /// Sends the fields of these conditions, and sends absolute values, until an update from `tick` on is acknowledged.
    pub(super) fn unsettle(&mut self, id: ReplicaId, conditions: View, tick: Tick) {
        self.table.edit(id, |replica| replica.unsettled |= conditions);
        self.details[id].unsettled_at = self.details[id].unsettled_at.max(tick);
    }

    pub(super) fn pause(&mut self, id: ReplicaId) {
        self.details[id].pauses += 1;
        self.table.edit(id, |replica| replica.is_paused = true);
    }

    pub(super) fn resume(&mut self, id: ReplicaId) {
        let pauses = &mut self.details[id].pauses;
        *pauses -= 1;
        self.table.edit(id, |replica| replica.is_paused = *pauses > 0);
    }

    /// Says whether it is the first time.
    #[inline]
    pub(super) fn on_sent(&mut self, id: ReplicaId, tick: Tick) -> bool {
        if self.table.on_steady_sent(id) {
            return false;
        }
        self.table.edit(id, |replica| (replica.sent, replica.may_be_held) = (tick, true));
        let is_first = self.details[id].first_sent.is_none();
        if is_first {
            self.details[id].first_sent = Some(tick);
            self.unsent -= 1;
        }
        is_first
    }

    /// Says whether it is the first time.
    pub(super) fn acknowledge(&mut self, id: ReplicaId, tick: Tick) -> bool {
        let unsettled_at = self.details[id].unsettled_at;
        self.table.edit(id, |replica| {
            // A packet about an earlier holder of this number is no newer than `acked`.
            if tick < replica.acked || (tick == replica.acked && !replica.is_spawned) {
                return false;
            }
            if tick >= unsettled_at {
                replica.unsettled = View::NONE;
            }
            replica.acked = tick;
            !std::mem::replace(&mut replica.is_spawned, true)
        })
    }
}
