//! The blobs of one channel, or of one object, on their way to one peer.

use std::collections::VecDeque;
use std::ops::Range;

use netblob_core::{Channel, Delivery, ObjectId};

use crate::blob::frame::{Content, Head};
use crate::blob::limits::OVERHEAD;
use crate::blob::options::Target;
use crate::blob::split::Split;
use crate::packet::payload::Payload;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum QueueKey {
    Channel(Channel),
    /// The attachments of a root object and its subobjects.
    Object(ObjectId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::blob) enum Stage {
    /// Holds a place for a snapshot that the next tick takes. Nothing passes it.
    Gate,
    Unsent,
    /// It has its number, and counts against the window.
    Started,
    /// Acknowledged, or sent if it is ordered.
    Settled,
}

pub(in crate::blob) struct Entry {
    pub(in crate::blob) payload: Payload,
    pub(in crate::blob) content: Content,
    pub(in crate::blob) head: Head,
    pub(in crate::blob) stage: Stage,
    pub(in crate::blob) split: Option<Box<Split>>,
}

impl Entry {
    #[inline]
    pub(in crate::blob) fn new(content: Content, delivery: Delivery, target: Option<Target>, payload: Payload) -> Self {
        let head = Head { delivery, target, number: 0, after: None };
        Self { payload, content, head, stage: Stage::Unsent, split: None }
    }

    #[inline]
    pub(in crate::blob) fn cost(&self) -> usize {
        self.payload.size() + OVERHEAD
    }

    #[inline]
    pub(in crate::blob) fn is_reliable(&self) -> bool {
        self.head.delivery == Delivery::Reliable
    }
}

pub(in crate::blob) struct Queue {
    pub(in crate::blob) key: QueueKey,
    pub(in crate::blob) weight: u8,
    /// Reliable and ordered blobs, from the oldest that is not settled.
    pub(in crate::blob) entries: VecDeque<Entry>,
    /// The position of the first entry. Positions keep rising when the queue is reused, so an old one finds nothing.
    pub(in crate::blob) front: u64,
    /// The position of the first entry that has not been sent in full.
    pub(in crate::blob) cursor: u64,
    /// Entries before this position have seen a tick, or an urgent blob.
    pub(in crate::blob) released: u64,
    pub(in crate::blob) last_reliable: Option<u64>,
    pub(in crate::blob) ring: VecDeque<Entry>,
    /// How many blobs at the ring's end are not released.
    pub(in crate::blob) ring_fresh: usize,
    /// The ring waits for the cursor to get here, so that its blobs do not leave ahead of their object.
    pub(in crate::blob) ring_after: u64,
    /// Whose turn it is when both the entries and the ring are ready.
    pub(in crate::blob) ring_first: bool,
    /// The bits that the queue may still write in this round.
    pub(in crate::blob) deficit: i64,
    pub(in crate::blob) in_use: bool,
    /// Whether it is among the urgent ones at the front of the rotation.
    pub(in crate::blob) urgent: bool,
    /// Whether the sender lists it as active or blocked.
    pub(in crate::blob) scheduled: bool,
    /// Whether the sender lists it for the next tick.
    pub(in crate::blob) touched: bool,
}

impl Queue {
    pub(in crate::blob) fn new(key: QueueKey) -> Self {
        Self {
            key,
            weight: 1,
            entries: VecDeque::new(),
            front: 0,
            cursor: 0,
            released: 0,
            last_reliable: None,
            ring: VecDeque::new(),
            ring_fresh: 0,
            ring_after: 0,
            ring_first: true,
            deficit: 0,
            in_use: false,
            urgent: false,
            scheduled: false,
            touched: false,
        }
    }

    #[inline]
    pub(in crate::blob) fn end(&self) -> u64 {
        self.front + self.entries.len() as u64
    }

    #[inline]
    pub(in crate::blob) fn get_mut(&mut self, position: u64) -> Option<&mut Entry> {
        self.entries.get_mut(usize::try_from(position.checked_sub(self.front)?).ok()?)
    }

    /// The entries at those of `positions` that the queue still has.
    #[inline]
    pub(in crate::blob) fn range_mut(&mut self, positions: Range<u64>) -> impl Iterator<Item = &mut Entry> {
        let [start, end] =
            [positions.start, positions.end].map(|at| (at.clamp(self.front, self.end()) - self.front) as usize);
        self.entries.range_mut(start..end)
    }

    pub(in crate::blob) fn release(&mut self) {
        (self.released, self.ring_fresh) = (self.end(), 0);
    }

    /// The next entry to send.
    #[inline]
    pub(in crate::blob) fn next(&self) -> Option<&Entry> {
        (self.cursor < self.released).then(|| &self.entries[(self.cursor - self.front) as usize])
    }

    #[inline]
    pub(in crate::blob) fn ring_is_ready(&self) -> bool {
        self.ring.len() > self.ring_fresh && self.cursor >= self.ring_after
    }

    /// The reliable blob that the next entry must follow. If all before it are acknowledged, all were delivered.
    #[inline]
    pub(in crate::blob) fn predecessor(&self) -> Option<u64> {
        self.last_reliable.filter(|_| self.front < self.cursor)
    }

    /// Whether a split blob that will not be resent is partly sent.
    pub(in crate::blob) fn has_open_transfer(&self) -> bool {
        let is_open = |entry: &Entry| !entry.is_reliable() && entry.split.as_ref().is_some_and(|split| split.next > 0);
        self.ring.front().is_some_and(is_open) || self.next().is_some_and(is_open)
    }

    pub(in crate::blob) fn is_idle(&self) -> bool {
        self.entries.is_empty() && self.ring.is_empty() && !self.scheduled && !self.touched
    }
}
