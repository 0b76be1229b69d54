//! One connection's outgoing blobs. Here they are queued, released, expired and settled; `transmit` writes a queue's next
//! blob when the scheduler gives it a turn, and `gates` keeps places for snapshots among them.

mod batch;
mod carried;
mod credit;
mod entry;
mod fence;
mod frames;
mod gates;
mod line;
mod queue;
mod readiness;
mod ring;
mod shared_batch;
mod split;
mod transmit;
mod transmit_batch;
mod usage;
mod window;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use netblob_core::{BitReader, Delivery};

pub(crate) use batch::Batch;
pub(crate) use fence::Fence;
pub(crate) use gates::Gate;
pub(crate) use line::Position;
pub(crate) use queue::{QueueId, QueueKey};
pub(crate) use transmit::{Attachment, Next, Source};

use super::frame::CREDIT_BITS;
use super::limits::Limits;
use super::message::{Outgoing, Progress};
use crate::config::{Config, Side};
use crate::error::Error;
use crate::packet::codes::Parsed;
use crate::packet::journal::{Fate, Journal};
use crate::packet::payload::Payload;
use crate::registry::Registry;
use crate::stats::Stats;
use crate::tick::Tick;
use carried::Carried;
use credit::Credit;
use entry::{Entry, Stage};
use frames::FrameWriter;
use queue::Queues;
use readiness::Readiness;
use shared_batch::Share;
use split::Splitter;
use usage::Usage;
use window::Window;

/// How long an unreliable attachment may wait.
const ATTACHMENT_EXPIRY: Duration = Duration::from_millis(500);

/// How many blocked queues get another try at a time even if the window is full, as some wait for other things.
const FEWEST_RETRIES: usize = 64;

pub(crate) struct Sender {
    limits: Limits,
    queues: Queues,
    readiness: Readiness,
    usage: Usage,
    window: Window,
    credit: Credit,
    splitter: Splitter,
    frames: FrameWriter,
    /// What each packet in flight carried.
    sent: Journal<(QueueId, Carried)>,
    /// When to look for stale blobs in which ring.
    expiries: BinaryHeap<Reverse<(Duration, QueueId)>>,
    /// Objects' queues in which blobs have been delivered, for the server to look at.
    advanced: Vec<QueueKey>,
    now: Duration,
    dropped: u64,
    resent: u64,
}

impl Sender {
    pub(crate) fn new(config: &Config, side: Side, registry: &Registry, now: Duration) -> Self {
        let limits = Limits::new(config, side);
        Self {
            queues: Queues::default(),
            readiness: Readiness::default(),
            usage: Usage::new(config, &limits),
            window: Window::new(),
            credit: Credit::new(&limits),
            splitter: Splitter::new(config, side),
            frames: FrameWriter::new(registry.blobs.len()),
            sent: Journal::default(),
            expiries: BinaryHeap::new(),
            advanced: Vec::new(),
            now,
            dropped: 0,
            resent: 0,
            limits,
        }
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The size of the largest reliable or ordered blob that the queues would take now.
    pub(crate) fn room(&self) -> usize {
        self.usage.room()
    }

    /// Reliable and ordered blobs that are queued or not yet acknowledged.
    pub(crate) fn pending(&self) -> usize {
        self.usage.blobs()
    }

    pub(crate) fn add_to(&self, stats: &mut Stats) {
        stats.resends = self.resent;
        stats.blobs_dropped_unsent = self.dropped;
        stats.blobs_pending = self.pending();
        stats.load.bytes_queued = self.usage.total_bytes();
    }

    #[inline]
    pub(crate) fn check_room(&self, blob: &Outgoing, payload: &Payload) -> Result<(), Error> {
        if blob.delivery == Delivery::Unreliable { Ok(()) } else { self.usage.check_room(payload.size()) }
    }

    #[inline]
    fn open(&mut self, key: QueueKey, config: &Config) -> QueueId {
        self.queues.open(key, || match key {
            QueueKey::Channel(channel) => config.expiry_of(channel),
            _ => Some(ATTACHMENT_EXPIRY),
        })
    }

    /// Queues a blob that [has room](Self::check_room), and that belongs to the server's `tick`.
    #[inline]
    pub(crate) fn push(&mut self, key: QueueKey, blob: &Outgoing, payload: Payload, tick: Tick, config: &Config) {
        let id = self.open(key, config);
        let entry = Entry::blob(blob.index, blob.delivery, blob.target, payload, tick);
        if blob.delivery == Delivery::Unreliable {
            self.push_unreliable(id, entry);
        } else {
            self.usage.add_blobs(1, entry.cost());
            self.queues[id].line.push(entry);
        }
        if blob.urgent {
            self.release(id);
            self.readiness.hurry(id);
        } else {
            self.readiness.release_at_tick(id);
        }
    }

    /// Queues all of a batch, or says that there is no room for it.
    pub(crate) fn push_batch(&mut self, batch: &mut Batch, tick: Tick, config: &Config) -> bool {
        if !self.usage.has_room_for(batch.cost()) {
            return false;
        }
        let id = self.open(QueueKey::Channel(batch.channel()), config);
        let line = &mut self.queues[id].line;
        if batch.is_worth_sharing(self.splitter.threshold(Delivery::Reliable, usize::MAX)) {
            line.push_share(Share::new(batch.share(self.frames.types())), tick);
        } else {
            let entry =
                |(index, bits): &(u32, Payload)| Entry::blob(*index, Delivery::Reliable, None, bits.clone(), tick);
            line.extend(batch.blobs().iter().map(entry));
        }
        self.usage.add_blobs(batch.len(), batch.cost());
        self.readiness.release_at_tick(id);
        true
    }

    fn push_unreliable(&mut self, id: QueueId, entry: Entry) {
        self.usage.add_unreliable(entry.cost());
        self.queues[id].ring.push(entry);
        while self.usage.ring_overflows(self.queues[id].ring.len())
            && let Some(oldest) = self.queues[id].ring.pop()
        {
            self.drop_unsent(&oldest);
        }
    }

    /// Takes a blob that has left a ring off the books.
    fn on_left_ring(&mut self, entry: &Entry) {
        self.usage.remove_unreliable(entry.cost());
        if entry.split.is_some() {
            self.splitter.on_closed();
        }
    }

    fn drop_unsent(&mut self, entry: &Entry) {
        self.on_left_ring(entry);
        self.dropped += 1;
    }

    pub(crate) fn has_unreliable(&self, key: QueueKey) -> bool {
        self.queues.find(key).is_some_and(|id| !self.queues[id].ring.is_empty())
    }

    /// Drops and counts a queue's unreliable blobs.
    pub(crate) fn drop_unreliable(&mut self, key: QueueKey) {
        let Some(id) = self.queues.find(key) else { return };
        while let Some(entry) = self.queues[id].ring.pop() {
            self.drop_unsent(&entry);
        }
        self.tidy(id);
    }

    fn release(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        queue.line.release();
        if queue.ring.release(self.now)
            && let Some(deadline) = queue.expiry().and_then(|expiry| self.now.checked_add(expiry))
        {
            self.expiries.push(Reverse((deadline, id)));
        }
    }

    /// Drops what has gone stale, and releases what was queued since the last tick.
    #[inline]
    pub(crate) fn tick(&mut self, now: Duration) {
        self.now = now;
        while self.readiness.urgency_has_lapsed()
            && let Some(id) = self.readiness.end_urgency()
        {
            self.tidy(id);
        }
        while let Some(&Reverse((_, id))) = self.expiries.peek().filter(|Reverse((deadline, _))| *deadline <= now) {
            self.expiries.pop();
            self.drop_stale(id);
        }
        self.retry_blocked();
        let unreleased = self.readiness.take_unreleased();
        for &id in &unreleased {
            self.release(id);
            self.readiness.schedule(id);
        }
        self.readiness.reuse_unreleased(unreleased);
        self.window.refresh(|| self.queues.iter().filter_map(|queue| queue.line.oldest_number()).min());
    }

    fn drop_stale(&mut self, id: QueueId) {
        let Some(cutoff) = self.queues[id].expiry().and_then(|expiry| self.now.checked_sub(expiry)) else { return };
        while let Some(entry) = self.queues[id].ring.pop_stale(cutoff) {
            self.drop_unsent(&entry);
        }
        self.tidy(id);
    }

    /// Gives as many blocked queues another try as could now get anywhere.
    #[inline]
    pub(crate) fn retry_blocked(&mut self) {
        self.readiness.unblock(self.window.room().max(FEWEST_RETRIES));
    }

    /// Reads a credit section: the low bits of the steps that the peer has given back.
    pub(crate) fn read_credit(r: &mut BitReader<'_>) -> Parsed<u64> {
        Ok(r.read_bits(CREDIT_BITS)?)
    }

    pub(crate) fn on_credit(&mut self, packet: u64, low: u64) {
        self.credit.on_returned(packet, low);
    }

    #[inline]
    pub(crate) fn on_packet_sent(&mut self, sequence: u64) {
        self.sent.seal(sequence);
        self.frames.on_packet_sent();
    }

    #[inline]
    pub(crate) fn on_fate(&mut self, sequence: u64, fate: Fate) {
        if self.sent.is_empty() {
            return;
        }
        let sent = std::mem::take(&mut self.sent);
        for (id, carried) in sent.items(sequence) {
            if fate.delivered() {
                self.window.on_acknowledged(self.queues[*id].line.on_delivered(carried));
                self.tidy(*id);
            } else if self.queues[*id].line.on_lost(carried) {
                self.readiness.schedule(*id);
            }
        }
        self.sent = sent;
    }

    #[inline]
    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.sent.forget_before(oldest);
    }

    /// Frees a queue's settled entries, and the queue if that is all of it.
    fn tidy(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        let has_advanced = queue.line.drop_settled(&mut self.usage);
        if has_advanced && self.limits.from == Side::Server && !matches!(queue.key(), QueueKey::Channel(_)) {
            self.advanced.push(queue.key());
        }
        if queue.is_empty() && !self.readiness.is_listed(id) {
            self.queues.close(id);
        }
    }

    /// The reliable blobs that are, or will be, sent in parts.
    pub(crate) fn uploads<'a>(&'a self, registry: &'a Registry) -> impl Iterator<Item = Progress> + 'a {
        let threshold = self.splitter.threshold(Delivery::Reliable, usize::MAX);
        let entries = self.queues.iter().flat_map(|queue| queue.line.iter()).map(|(_, entry)| entry);
        let large = move |entry: &&Entry| entry.payload.size() > threshold && entry.stage != Stage::Settled;
        entries.filter(large).filter(|entry| entry.is_reliable()).filter_map(|entry| {
            let kind = registry.blobs[entry.content.type_index()? as usize].id;
            let done = entry.split.as_ref().map_or(0, |split| split.bytes_acknowledged());
            Some(Progress { kind, done, total: entry.payload.size() })
        })
    }
}
