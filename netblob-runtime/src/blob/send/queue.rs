//! The blobs of one channel, or of one object, on their way to one peer.

use std::mem::take;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use netblob_core::{Channel, ObjectId};

use super::line::{Line, Position};
use super::ring::Ring;
use crate::map::{Map, index_type};
use crate::tick::Tick;

/// While a queue's line and ring both have blobs, each sends this many bits before the other has a turn.
const ALTERNATE_BITS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum QueueKey {
    Channel(Channel),
    /// The attachments of a root object and its subobjects, and the snapshots that must keep their order with them.
    Attachments(ObjectId),
    /// A root's updates that no packet can hold.
    LargeUpdates(ObjectId),
}

index_type! {
    /// Names a queue while it is open.
    QueueId
}

pub(super) struct Queue {
    key: QueueKey,
    /// How long its unreliable blobs may wait.
    expiry: Option<Duration>,
    pub(super) line: Line,
    pub(super) ring: Ring,
    /// The newest snapshot in the line, and its tick. The ring waits until it has been sent.
    snapshot: Option<(Position, Tick)>,
    /// The tick of the newest gate that is required.
    required_gate: Option<Tick>,
    ring_has_turn: bool,
    turn_bits: usize,
}

impl Queue {
    #[inline]
    pub(super) fn key(&self) -> QueueKey {
        self.key
    }

    pub(super) fn expiry(&self) -> Option<Duration> {
        self.expiry
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty() && self.ring.is_empty()
    }

    pub(super) fn snapshot_tick(&self) -> Option<Tick> {
        self.snapshot.map(|(_, tick)| tick)
    }

    pub(super) fn on_snapshot(&mut self, position: Position, tick: Tick) {
        self.snapshot = Some((position, tick));
        self.line.release_through(position);
    }

    /// Notes that the blobs to come need a snapshot of this tick ahead of them. Says whether that takes a new gate.
    pub(super) fn require_gate(&mut self, tick: Tick) -> bool {
        let is_new = Some(tick) > self.required_gate.max(self.snapshot_tick());
        self.required_gate = self.required_gate.max(Some(tick));
        is_new
    }

    #[inline]
    pub(super) fn ring_is_ready(&mut self) -> bool {
        self.ring.next().is_some() && self.snapshot.is_none_or(|(position, _)| self.line.cursor() > position)
    }

    pub(super) fn ring_has_turn(&self) -> bool {
        self.ring_has_turn
    }

    /// Counts bits that were written while the line and the ring were both ready.
    pub(super) fn on_contested(&mut self, bits: usize) {
        self.turn_bits += bits;
        if self.turn_bits >= ALTERNATE_BITS {
            self.ring_has_turn = !self.ring_has_turn;
            self.turn_bits = 0;
        }
    }
}

/// A connection's queues. Each exists only while it is needed, and its buffers are then used for another.
#[derive(Default)]
pub(super) struct Queues {
    all: Vec<Queue>,
    by_key: Map<QueueKey, QueueId>,
    /// The queue that was opened last, which spares a lookup.
    recent: Option<(QueueKey, QueueId)>,
    unused: Vec<QueueId>,
    /// Past every position of a closed queue, so that an old position finds nothing in a new one.
    next_start: Position,
}

impl Queues {
    #[inline]
    pub(super) fn find(&self, key: QueueKey) -> Option<QueueId> {
        self.by_key.get(&key).copied()
    }

    #[inline]
    pub(super) fn open(&mut self, key: QueueKey, expiry: impl FnOnce() -> Option<Duration>) -> QueueId {
        if let Some((_, id)) = self.recent.filter(|&(recent, _)| recent == key) {
            return id;
        }
        let id = self.find(key).unwrap_or_else(|| self.add(key, expiry()));
        self.recent = Some((key, id));
        id
    }

    fn add(&mut self, key: QueueKey, expiry: Option<Duration>) -> QueueId {
        let id = self.unused.pop().unwrap_or(QueueId::new(self.all.len()));
        let reused = self.all.get_mut(id.index());
        let (mut line, ring) = reused.map(|old| (take(&mut old.line), take(&mut old.ring))).unwrap_or_default();
        line.restart_at(self.next_start);
        let queue =
            Queue { key, expiry, line, ring, snapshot: None, required_gate: None, ring_has_turn: false, turn_bits: 0 };
        id.put(&mut self.all, queue);
        self.by_key.insert(key, id);
        id
    }

    /// Closes an empty queue, unless it is closed already.
    pub(super) fn close(&mut self, id: QueueId) {
        let queue = &self.all[id];
        if self.find(queue.key) == Some(id) {
            self.next_start = self.next_start.max(queue.line.end());
            self.by_key.remove(&queue.key);
            self.recent = self.recent.filter(|&(_, recent)| recent != id);
            self.unused.push(id);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Queue> {
        self.all.iter()
    }
}

impl Index<QueueId> for Queues {
    type Output = Queue;

    #[inline]
    fn index(&self, id: QueueId) -> &Queue {
        &self.all[id]
    }
}

impl IndexMut<QueueId> for Queues {
    #[inline]
    fn index_mut(&mut self, id: QueueId) -> &mut Queue {
        &mut self.all[id]
    }
}
