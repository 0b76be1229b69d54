//! How much one connection's queues hold, against their limits.

use super::entry::Entry;
use crate::blob::limits::{Limits, OVERHEAD};
use crate::config::Config;
use crate::error::Error;

pub(super) struct Usage {
    capacity: usize,
    /// Reliable and ordered blobs, and their cost.
    blobs: usize,
    blob_bytes: usize,
    snapshot_bytes: usize,
    unreliable_capacity: usize,
    unreliable_bytes: usize,
    ring_len: usize,
}

impl Usage {
    pub(super) fn new(config: &Config, limits: &Limits) -> Self {
        Self {
            capacity: config.queue_bytes.unwrap_or(2 * limits.max_blob + (1 << 20)),
            blobs: 0,
            blob_bytes: 0,
            snapshot_bytes: 0,
            unreliable_capacity: limits.credit,
            unreliable_bytes: 0,
            ring_len: config.unreliable_ring,
        }
    }

    /// The size of the largest reliable or ordered blob that would be taken now.
    pub(super) fn room(&self) -> usize {
        self.capacity.saturating_sub(self.blob_bytes + OVERHEAD)
    }

    #[inline]
    pub(super) fn has_room_for(&self, cost: usize) -> bool {
        self.blob_bytes + cost <= self.capacity
    }

    #[inline]
    pub(super) fn check_room(&self, size: usize) -> Result<(), Error> {
        if self.has_room_for(size + OVERHEAD) { Ok(()) } else { Err(Error::QueueFull { size, room: self.room() }) }
    }

    pub(super) fn blobs(&self) -> usize {
        self.blobs
    }

    pub(super) fn snapshot_bytes(&self) -> usize {
        self.snapshot_bytes
    }

    pub(super) fn total_bytes(&self) -> usize {
        self.blob_bytes + self.snapshot_bytes + self.unreliable_bytes
    }

    #[inline]
    pub(super) fn add_blobs(&mut self, count: usize, cost: usize) {
        self.blobs += count;
        self.blob_bytes += cost;
    }

    #[inline]
    pub(super) fn remove_blobs(&mut self, count: usize, cost: usize) {
        self.blobs -= count;
        self.blob_bytes -= cost;
    }

    pub(super) fn add_snapshot(&mut self, cost: usize) {
        self.snapshot_bytes += cost;
    }

    /// Takes off an entry that has left a line.
    #[inline]
    pub(super) fn remove(&mut self, entry: &Entry) {
        if entry.head.is_snapshot {
            self.snapshot_bytes -= entry.cost();
        } else {
            self.remove_blobs(1, entry.cost());
        }
    }

    pub(super) fn add_unreliable(&mut self, cost: usize) {
        self.unreliable_bytes += cost;
    }

    pub(super) fn remove_unreliable(&mut self, cost: usize) {
        self.unreliable_bytes -= cost;
    }

    /// Whether a ring of this length has to drop its oldest.
    pub(super) fn ring_overflows(&self, len: usize) -> bool {
        len > self.ring_len || self.unreliable_bytes > self.unreliable_capacity
    }
}
