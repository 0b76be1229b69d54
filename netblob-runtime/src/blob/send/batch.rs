//! Small reliable blobs for every connection, gathered so that each queue takes many in one go.
//!
//! Handing each blob to each connection in turn would spend most of a broadcast's time on cache misses.

use netblob_core::{Channel, Delivery};

use crate::blob::limits::OVERHEAD;
use crate::blob::message::Outgoing;
use crate::packet::payload::Payload;

/// Few enough to stay in the first cache while they are handed out.
const MAX_BLOBS: usize = 256;

pub(crate) struct Batch {
    channel: Channel,
    /// Wire indices and bits.
    blobs: Vec<(u32, Payload)>,
    /// What they count for in a queue.
    cost: usize,
}

impl Batch {
    pub(crate) fn new() -> Self {
        Self { channel: Channel::DEFAULT, blobs: Vec::new(), cost: 0 }
    }

    /// Whether such a blob can wait in a batch, provided that its payload is inline.
    #[inline]
    pub(crate) fn suits(blob: &Outgoing) -> bool {
        blob.delivery == Delivery::Reliable && blob.target.is_none() && !blob.urgent
    }

    /// Whether the batch has to be handed out before it takes this blob.
    #[inline]
    pub(crate) fn is_closed_to(&self, blob: &Outgoing) -> bool {
        self.channel != blob.channel || self.blobs.len() == MAX_BLOBS
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, blob: &Outgoing, payload: Payload) {
        self.channel = blob.channel;
        self.cost += payload.size() + OVERHEAD;
        self.blobs.push((blob.index, payload));
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.blobs.len()
    }

    pub(crate) fn cost(&self) -> usize {
        self.cost
    }

    pub(super) fn channel(&self) -> Channel {
        self.channel
    }

    pub(super) fn blobs(&self) -> &[(u32, Payload)] {
        &self.blobs
    }

    pub(crate) fn clear(&mut self) {
        self.blobs.clear();
        self.cost = 0;
    }
}
