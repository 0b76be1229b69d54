//! Places for snapshots in an object's queue. The server's `snapshots` decides when each is needed, and fills it.

use netblob_core::ObjectId;

use super::Sender;
use super::entry::{Entry, Stage};
use super::line::Position;
use super::queue::{Queue, QueueKey};
use crate::config::Config;
use crate::packet::payload::Payload;
use crate::tick::Tick;

/// A place in a queue that is held for a snapshot.
#[derive(Clone, Copy)]
pub(crate) struct Gate {
    pub(crate) key: QueueKey,
    pub(crate) position: Position,
    /// The snapshot has to show this tick or a later one.
    pub(crate) tick: Tick,
    /// The blobs behind it need it. Otherwise it only keeps the client up to date.
    pub(crate) is_required: bool,
}

impl Gate {
    pub(super) fn of(entry: &Entry, key: QueueKey, position: Position) -> Option<Self> {
        let Stage::Gate { is_required } = entry.stage else { return None };
        Some(Self { key, position, tick: entry.tick, is_required })
    }
}

impl Sender {
    fn queue(&self, key: QueueKey) -> Option<&Queue> {
        self.queues.find(key).map(|id| &self.queues[id])
    }

    /// Holds a place ahead of the blobs to come, unless an earlier gate or snapshot serves them too.
    pub(crate) fn require_gate(&mut self, key: QueueKey, tick: Tick, config: &Config) {
        let id = self.open(key, config);
        if self.queues[id].require_gate(tick) {
            self.append_gate(key, tick, true, config);
        }
    }

    /// Holds a place at the end of a queue, for a snapshot that no blob needs. It is released at once.
    pub(crate) fn push_gate(&mut self, key: QueueKey, tick: Tick, config: &Config) -> Gate {
        let gate = self.append_gate(key, tick, false, config);
        let id = self.open(key, config);
        self.queues[id].line.release_through(gate.position);
        self.readiness.schedule(id);
        gate
    }

    fn append_gate(&mut self, key: QueueKey, tick: Tick, is_required: bool, config: &Config) -> Gate {
        let (id, entry) = (self.open(key, config), Entry::gate(tick, is_required));
        let position = self.queues[id].line.end();
        self.usage.add_snapshot(entry.cost());
        self.queues[id].line.push(entry);
        Gate { key, position, tick, is_required }
    }

    /// A queue's gates, in order.
    pub(crate) fn gates(&self, key: QueueKey) -> impl Iterator<Item = Gate> {
        let entries = self.queue(key).into_iter().flat_map(|queue| queue.line.iter());
        entries.filter_map(move |(position, entry)| Gate::of(entry, key, position))
    }

    /// Whether a queue's next turn starts with a gate, and not with a resend or an unreliable blob.
    pub(crate) fn gate_is_next(&mut self, key: QueueKey) -> bool {
        let Some(queue) = self.queues.find(key).map(|id| &mut self.queues[id]) else { return false };
        let is_preceded = queue.line.next_lost().is_some() || (queue.ring_has_turn() && queue.ring_is_ready());
        !is_preceded && queue.line.next().is_some_and(|entry| matches!(entry.stage, Stage::Gate { .. }))
    }

    /// Puts a snapshot of `tick` in a gate's place.
    pub(crate) fn fill_gate(&mut self, gate: Gate, tick: Tick, snapshot: Payload) {
        let Some(id) = self.queues.find(gate.key) else { return };
        let queue = &mut self.queues[id];
        let Some(entry) = queue.line.get_mut(gate.position) else { return };
        self.usage.add_snapshot(snapshot.size());
        entry.payload = snapshot;
        entry.stage = Stage::Unsent;
        queue.on_snapshot(gate.position, tick);
        self.readiness.schedule(id);
    }

    /// Lets the blobs behind a gate pass without a snapshot.
    pub(crate) fn remove_gate(&mut self, gate: Gate) {
        let Some(id) = self.queues.find(gate.key) else { return };
        let line = &mut self.queues[id].line;
        let Some(entry) = line.get_mut(gate.position) else { return };
        entry.stage = Stage::Settled;
        line.advance(0);
        self.tidy(id);
    }

    /// The tick of the newest snapshot in a queue, delivered or not. It lies ahead of all the queue's gates.
    pub(crate) fn snapshot_tick(&self, key: QueueKey) -> Option<Tick> {
        self.queue(key)?.snapshot_tick()
    }

    /// The cost of all gates and undelivered snapshots.
    pub(crate) fn snapshot_bytes(&self) -> usize {
        self.usage.snapshot_bytes()
    }

    /// Whether a queue has anything that keeps its order and has not been delivered.
    pub(crate) fn has_undelivered(&self, key: QueueKey) -> bool {
        self.queue(key).is_some_and(|queue| !queue.line.is_empty())
    }

    /// The last undelivered blob of a queue whose target passes the test.
    pub(crate) fn last_undelivered(&self, key: QueueKey, test: impl Fn(ObjectId) -> bool) -> Option<Position> {
        let mut entries = self.queue(key)?.line.iter();
        entries.rfind(|(_, entry)| entry.head.target.is_some_and(|on| test(on.object))).map(|(position, _)| position)
    }

    pub(crate) fn has_passed(&self, key: QueueKey, position: Position) -> bool {
        self.queue(key).is_none_or(|queue| queue.line.has_passed(position))
    }

    /// An object's queue in which something has been delivered.
    #[inline]
    pub(crate) fn poll_advanced(&mut self) -> Option<QueueKey> {
        self.advanced.pop()
    }
}
