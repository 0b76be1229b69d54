//! Small reliable blobs for every connection, gathered so that each queue takes many in one go.
//!
//! Handing each blob to each connection in turn would spend most of a broadcast's time on cache misses.

use std::collections::VecDeque;
use std::sync::Arc;

use netblob_core::{Channel, Delivery};

use super::shared_batch::{MAX_BLOBS, SharedBatch};
use crate::blob::limits::OVERHEAD;
use crate::blob::message::Outgoing;
use crate::packet::payload::Payload;

/// Fewer blobs get an entry each. This many count for more memory than a shared batch takes, even if one queue holds it.
const FEWEST_SHARED: usize = 4;

/// How many shared batches are kept for their buffers: about as many as a slow round trip has ticks.
const KEPT: usize = 32;

pub(crate) struct Batch {
    channel: Channel,
    /// Wire indices and bits.
    blobs: Vec<(u32, Payload)>,
    /// What they count for in a queue.
    cost: usize,
    /// The size of the largest.
    largest: usize,
    /// These blobs, once a queue has asked to share them.
    shared: Option<Arc<SharedBatch>>,
    /// Those that were handed out last, oldest first.
    earlier: VecDeque<Arc<SharedBatch>>,
}

impl Batch {
    pub(crate) fn new() -> Self {
        Self {
            channel: Channel::DEFAULT,
            blobs: Vec::new(),
            cost: 0,
            largest: 0,
            shared: None,
            earlier: VecDeque::new(),
        }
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
        self.largest = self.largest.max(payload.size());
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

    /// A shared batch travels in whole blobs, so none may be over the size at which it is split.
    pub(super) fn is_worth_sharing(&self, split_above: usize) -> bool {
        self.len() >= FEWEST_SHARED && self.largest <= split_above
    }

    /// The blobs as packets carry them under a protocol of this many `types`.
    pub(super) fn share(&mut self, types: usize) -> Arc<SharedBatch> {
        let spell = || {
            let mut shared = self.earlier.pop_front_if(|oldest| Arc::get_mut(oldest).is_some()).unwrap_or_default();
            Arc::get_mut(&mut shared).expect("no queue holds it").fill(&self.blobs, self.cost, types);
            shared
        };
        Arc::clone(self.shared.get_or_insert_with(spell))
    }

    pub(crate) fn clear(&mut self) {
        self.earlier.extend(self.shared.take());
        if self.earlier.len() > KEPT {
            self.earlier.pop_front();
        }
        self.largest = 0;
        self.blobs.clear();
        self.cost = 0;
    }
}
