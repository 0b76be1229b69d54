//! One connection's outgoing blobs: what is queued, how much room is left, and what acknowledgements settle.
//! `transmit` writes them.

pub(crate) mod batch;
pub(crate) mod frames;
pub(crate) mod queue;
pub(crate) mod transmit;

use std::collections::VecDeque;
use std::ops::Range;

use netblob_core::{Delivery, ObjectId};

use super::frame::{CREDIT_BITS, Content, FIRST_NUMBER, MAX_SPAN};
use super::limits::{Limits, OVERHEAD};
use super::message::{Outgoing, Progress};
use super::send::batch::Batch;
use super::send::queue::{Entry, Queue, QueueKey, Stage};
use crate::config::{Config, Side};
use crate::connection::{Fate, Journal};
use crate::error::Error;
use crate::map::Map;
use crate::packet::payload::Payload;
use crate::registry::Registry;

/// A point in a queue. It is passed once every blob before it has been delivered.
#[derive(Clone, Copy)]
pub(crate) struct Barrier {
    queue: u32,
    position: u64,
}

/// Reliable data that a packet carried, or that is to be sent again.
#[derive(Clone)]
pub(crate) enum Carried {
    Whole { queue: u32, positions: Range<u64> },
    Part { queue: u32, position: u64, blocks: Range<usize> },
}

pub(crate) struct Sender {
    pub(in crate::blob) limits: Limits,
    pub(in crate::blob) split_reliable: usize,
    pub(in crate::blob) split_unreliable: usize,
    capacity: usize,
    ring_len: usize,

    pub(in crate::blob) queues: Vec<Queue>,
    by_key: Map<QueueKey, u32>,
    /// The queue that was used last, which spares a lookup.
    recent: u32,
    unused: Vec<u32>,
    /// Queues with blobs that the next tick releases.
    touched: Vec<u32>,
    /// Queues with something to send, in turn.
    pub(in crate::blob) active: VecDeque<u32>,
    /// Queues that wait for the window, for credit or at a gate.
    pub(in crate::blob) blocked: Vec<u32>,
    pub(in crate::blob) resends: VecDeque<Carried>,
    pub(crate) journal: Journal<Carried>,
    /// The queues at the front of `active` that hold urgent blobs.
    pub(in crate::blob) urgent: usize,
    /// They have had a packet, so the next tick ends their privilege.
    pub(in crate::blob) urgent_served: bool,

    pub(in crate::blob) next_number: u64,
    pub(in crate::blob) next_transfer: u16,
    /// At or below the oldest unacknowledged number.
    pub(in crate::blob) oldest_number: u64,
    pub(in crate::blob) unacknowledged: usize,
    /// The cost of all reliable blobs ever started, and the steps of it that the peer has given back.
    pub(in crate::blob) credit_spent: u64,
    pub(in crate::blob) credit_steps: u64,
    credit_packet: u64,

    queued_bytes: usize,
    pub(in crate::blob) ring_bytes: usize,
    snapshot_bytes: usize,
    pub(crate) pending: usize,
    pub(crate) dropped: u64,
    pub(crate) resent: u64,
}

impl Sender {
    pub(crate) fn new(config: &Config, side: Side) -> Self {
        let limits = Limits::new(config, side);
        Self {
            limits,
            split_reliable: config.split_reliable,
            split_unreliable: config.split_unreliable.unwrap_or(if side == Side::Server { 256 } else { 850 }),
            capacity: config.queue_bytes.unwrap_or(2 * limits.max_blob + (1 << 20)),
            ring_len: config.unreliable_ring,
            queues: Vec::new(),
            by_key: Map::default(),
            recent: 0,
            unused: Vec::new(),
            touched: Vec::new(),
            active: VecDeque::new(),
            blocked: Vec::new(),
            resends: VecDeque::new(),
            journal: Journal::default(),
            urgent: 0,
            urgent_served: false,
            next_number: FIRST_NUMBER,
            next_transfer: u16::MAX - 20,
            oldest_number: FIRST_NUMBER,
            unacknowledged: 0,
            credit_spent: 0,
            credit_steps: 0,
            credit_packet: 0,
            queued_bytes: 0,
            ring_bytes: 0,
            snapshot_bytes: 0,
            pending: 0,
            dropped: 0,
            resent: 0,
        }
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The size of the largest reliable or ordered blob that the queues would take now.
    pub(crate) fn room(&self) -> usize {
        self.capacity.saturating_sub(self.queued_bytes + OVERHEAD)
    }

    #[inline]
    pub(crate) fn check_room(&self, blob: &Outgoing, payload: &Payload) -> Result<(), Error> {
        let size = payload.size();
        if blob.delivery != Delivery::Unreliable && self.queued_bytes + size + OVERHEAD > self.capacity {
            return Err(Error::QueueFull { size, room: self.room() });
        }
        Ok(())
    }

    /// Queues a blob that [has room](Self::check_room).
    #[inline]
    pub(crate) fn push(&mut self, key: QueueKey, blob: &Outgoing, payload: Payload, config: &Config) {
        let at = self.open(key, config);
        let entry = Entry::new(Content::Blob(blob.index), blob.delivery, blob.target, payload);
        if blob.delivery == Delivery::Unreliable {
            self.push_unreliable(at, entry);
        } else {
            self.queued_bytes += entry.cost();
            self.pending += 1;
            self.queues[at as usize].entries.push_back(entry);
        }
        if blob.urgent {
            self.hurry(at);
        } else {
            self.touch(at);
        }
    }

    /// Queues all of a batch, or says that there is no room for it.
    pub(crate) fn push_batch(&mut self, batch: &Batch, config: &Config) -> bool {
        if self.queued_bytes + batch.cost > self.capacity {
            return false;
        }
        let at = self.open(QueueKey::Channel(batch.channel), config);
        let entry = |(index, payload): &(u32, Payload)| {
            Entry::new(Content::Blob(*index), Delivery::Reliable, None, payload.clone())
        };
        self.queues[at as usize].entries.extend(batch.blobs.iter().map(entry));
        self.queued_bytes += batch.cost;
        self.pending += batch.len();
        self.touch(at);
        true
    }

    #[inline]
    fn touch(&mut self, at: u32) {
        if !std::mem::replace(&mut self.queues[at as usize].touched, true) {
            self.touched.push(at);
        }
    }

    fn push_unreliable(&mut self, at: u32, entry: Entry) {
        let queue = &mut self.queues[at as usize];
        self.ring_bytes += entry.cost();
        queue.ring.push_back(entry);
        queue.ring_fresh += 1;
        while (queue.ring.len() > self.ring_len || self.ring_bytes > self.limits.credit)
            && let Some(oldest) = queue.ring.pop_front()
        {
            self.ring_bytes -= oldest.cost();
            self.dropped += 1;
        }
        queue.ring_fresh = queue.ring_fresh.min(queue.ring.len());
    }

    /// Releases a queue now, and puts it behind the other urgent ones only.
    fn hurry(&mut self, at: u32) {
        let queue = &mut self.queues[at as usize];
        queue.release();
        self.urgent_served = false;
        if std::mem::replace(&mut queue.urgent, true) {
            return;
        }
        if std::mem::replace(&mut queue.scheduled, true) {
            self.active.retain(|&other| other != at);
            self.blocked.retain(|&other| other != at);
        }
        self.active.insert(self.urgent, at);
        self.urgent += 1;
    }

    #[inline]
    fn open(&mut self, key: QueueKey, config: &Config) -> u32 {
        if self.queues.get(self.recent as usize).is_some_and(|queue| queue.in_use && queue.key == key) {
            return self.recent;
        }
        self.recent = *self.by_key.entry(key).or_insert_with(|| {
            let at = self.unused.pop().unwrap_or_else(|| {
                self.queues.push(Queue::new(key));
                self.queues.len() as u32 - 1
            });
            let weight = config.channel_weights.iter().find(|(channel, _)| key == QueueKey::Channel(*channel));
            let queue = &mut self.queues[at as usize];
            (queue.key, queue.weight, queue.deficit, queue.in_use) = (key, weight.map_or(1, |(_, w)| w.0), 0, true);
            at
        });
        self.recent
    }

    /// Holds a place in an object's queue for a snapshot. Later attachments of every delivery leave after it.
    pub(crate) fn push_gate(&mut self, root: ObjectId, config: &Config) -> Barrier {
        let barrier = self.push_placeholder(root, config);
        self.queues[barrier.queue as usize].ring_after = barrier.position;
        barrier
    }

    /// Like a gate, but unreliable blobs pass it.
    pub(crate) fn push_placeholder(&mut self, root: ObjectId, config: &Config) -> Barrier {
        let at = self.open(QueueKey::Object(root), config);
        let queue = &mut self.queues[at as usize];
        let entry = Entry::new(Content::Snapshot, Delivery::Reliable, None, Payload::EMPTY);
        queue.entries.push_back(Entry { stage: Stage::Gate, ..entry });
        Barrier { queue: at, position: queue.end() }
    }

    /// Puts a snapshot in the place that was held for it.
    pub(crate) fn fill(&mut self, gate: Barrier, snapshot: Payload) {
        let queue = &mut self.queues[gate.queue as usize];
        queue.released = queue.released.max(gate.position);
        if let Some(entry) = queue.get_mut(gate.position - 1) {
            (entry.payload, entry.stage) = (snapshot, Stage::Unsent);
            self.snapshot_bytes += entry.cost();
        }
        self.schedule(gate.queue);
        self.unblock();
    }

    /// How many more bytes of snapshots are worth queueing now: as many as the peer's credit could take.
    pub(crate) fn snapshot_room(&self) -> usize {
        self.limits.credit.saturating_sub(self.snapshot_bytes)
    }

    /// Whether snapshots have piled up to `times` the peer's credit.
    pub(crate) fn snapshots_exceed(&self, times: usize) -> bool {
        self.snapshot_bytes / times > self.limits.credit
    }

    /// The end of an object's queue, unless nothing in it awaits delivery.
    pub(crate) fn barrier(&self, root: ObjectId) -> Option<Barrier> {
        let at = *self.by_key.get(&QueueKey::Object(root))?;
        let queue = &self.queues[at as usize];
        (!queue.entries.is_empty()).then(|| Barrier { queue: at, position: queue.end() })
    }

    /// Whether an object's attachments have all been delivered, or sent if they are not reliable.
    pub(crate) fn is_drained(&self, root: ObjectId) -> bool {
        let queue = self.by_key.get(&QueueKey::Object(root)).map(|&at| &self.queues[at as usize]);
        queue.is_none_or(|queue| queue.entries.is_empty() && queue.ring.is_empty())
    }

    pub(crate) fn has_passed(&self, barrier: Barrier) -> bool {
        self.queues[barrier.queue as usize].front >= barrier.position
    }

    /// Releases what was queued since the last tick.
    #[inline]
    pub(crate) fn tick(&mut self) {
        if self.urgent_served && self.is_urgent() {
            self.active.range(..self.urgent).for_each(|&at| self.queues[at as usize].urgent = false);
            self.urgent = 0;
        }
        self.unblock();
        for index in 0..self.touched.len() {
            let at = self.touched[index];
            let queue = &mut self.queues[at as usize];
            queue.touched = false;
            queue.release();
            self.schedule(at);
        }
        self.touched.clear();
        if self.next_number - self.oldest_number > MAX_SPAN / 2 {
            let fronts = self.queues.iter().filter_map(|queue| queue.entries.front());
            let numbers = fronts.filter(|entry| entry.stage == Stage::Started && entry.is_reliable());
            self.oldest_number = numbers.map(|entry| entry.head.number).min().unwrap_or(self.next_number);
        }
    }

    fn schedule(&mut self, at: u32) {
        if !std::mem::replace(&mut self.queues[at as usize].scheduled, true) {
            self.active.push_back(at);
        }
    }

    #[inline]
    fn unblock(&mut self) {
        if !self.blocked.is_empty() {
            self.active.extend(self.blocked.drain(..));
        }
    }

    /// Takes the low bits of the number of steps that the peer has given back.
    pub(crate) fn on_credit(&mut self, packet: u64, low: u64) {
        // A newer packet is at most the whole credit ahead, which the low bits cover.
        if packet > self.credit_packet {
            self.credit_packet = packet;
            let advance = low.wrapping_sub(self.credit_steps) & ((1 << CREDIT_BITS) - 1);
            self.credit_steps = (self.credit_steps + advance).min(self.credit_spent / self.limits.credit_step());
        }
    }

    pub(crate) fn settle(&mut self, sequence: u64, fate: Fate) {
        let journal = std::mem::take(&mut self.journal);
        for carried in journal.items(sequence) {
            match carried {
                _ if fate == Fate::Lost => self.resends.push_back(carried.clone()),
                Carried::Whole { queue, positions } => self.acknowledge(*queue, positions.clone(), |_| true),
                Carried::Part { queue, position, blocks } => {
                    self.acknowledge(*queue, *position..position + 1, |entry| {
                        entry.split.as_mut().is_some_and(|split| {
                            split.acked.insert(blocks.clone());
                            split.acked.is_complete()
                        })
                    })
                }
            }
        }
        self.journal = journal;
    }

    fn acknowledge(&mut self, at: u32, positions: Range<u64>, mut is_complete: impl FnMut(&mut Entry) -> bool) {
        for entry in self.queues[at as usize].range_mut(positions) {
            if entry.stage == Stage::Started && is_complete(entry) {
                entry.stage = Stage::Settled;
                self.unacknowledged -= 1;
            }
        }
        self.tidy(at);
    }

    /// Frees a queue's settled entries, and the queue if that is all of it.
    pub(in crate::blob) fn tidy(&mut self, at: u32) {
        let queue = &mut self.queues[at as usize];
        let (mut settled, mut blobs, mut blob_bytes) = (0, 0, 0);
        for entry in queue.entries.iter().take_while(|entry| entry.stage == Stage::Settled) {
            if entry.content == Content::Snapshot {
                self.snapshot_bytes -= entry.cost();
            } else {
                (blobs, blob_bytes) = (blobs + 1, blob_bytes + entry.cost());
            }
            settled += 1;
        }
        self.queued_bytes -= blob_bytes;
        self.pending -= blobs;
        queue.entries.drain(..settled);
        queue.front += settled as u64;
        if queue.in_use && queue.is_idle() {
            (queue.in_use, queue.last_reliable) = (false, None);
            self.by_key.remove(&queue.key);
            self.unused.push(at);
        }
    }

    /// The reliable blobs that are, or will be, sent in parts.
    pub(crate) fn uploads<'a>(&'a self, registry: &'a Registry) -> impl Iterator<Item = Progress> + 'a {
        let entries = self.queues.iter().flat_map(|queue| &queue.entries);
        let large = |entry: &&Entry| entry.payload.size() > self.split_reliable && entry.stage != Stage::Settled;
        entries.filter(large).filter(|entry| entry.is_reliable()).filter_map(|entry| {
            let Content::Blob(index) = entry.content else { return None };
            let done = entry.split.as_ref().map_or(0, |split| split.acked.progress().0);
            Some(Progress { kind: registry.blobs[index as usize].id, done, total: entry.payload.size() })
        })
    }
}
