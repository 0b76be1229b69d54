//! A batch that is spelled once, as packets carry it, and one queue's progress through it.
//!
//! A queue holds one entry for all of it, and a packet takes a range of its blobs with one copy. Each blob still has its
//! own number and its own cost, so neither the peer nor the queue's limits can tell.

use std::ops::Range;
use std::sync::Arc;

use netblob_core::BitWriter;

use super::usage::Usage;
use crate::blob::frame::{Content, Prefix};
use crate::blob::limits::OVERHEAD;
use crate::packet::payload::{INLINE_BYTES, Payload};

/// One for each bit of [`Share::acknowledged`].
pub(super) const MAX_BLOBS: usize = u128::BITS as usize;

/// The totals of the blobs before one.
#[derive(Clone, Copy, Default)]
struct Offset {
    bits: u32,
    cost: u32,
}

#[derive(Default)]
pub(super) struct SharedBatch {
    /// Each blob with its [`Prefix`].
    bytes: Vec<u8>,
    /// One for each blob, and one for the end.
    offsets: Vec<Offset>,
}

impl SharedBatch {
    /// Replaces the contents with these wire indices and inline payloads, which cost this much together.
    pub(super) fn fill(&mut self, blobs: &[(u32, Payload)], cost: usize, types: usize) {
        let longest = cost - blobs.len() * OVERHEAD + blobs.len() * Prefix::MAX_BITS / 8;
        // The slack keeps the writer on its fast path to the end.
        self.bytes.resize(longest + INLINE_BYTES + 8, 0);
        let mut w = BitWriter::new(&mut self.bytes);
        let (mut prefix, mut cost) = (Prefix::UNUSED, 0);
        self.offsets.resize(blobs.len() + 1, Offset::default());
        for ((index, payload), end) in blobs.iter().zip(&mut self.offsets[1..]) {
            let Payload::Inline(bits) = payload else { unreachable!("a batch takes only inline payloads") };
            if (prefix.content, prefix.bit_len) != (Content::Blob(*index), bits.bit_len()) {
                prefix = Prefix::new(Content::Blob(*index), types, bits.bit_len());
            }
            prefix.write(&mut w);
            bits.write(&mut w);
            cost += payload.size() + OVERHEAD;
            *end = Offset { bits: w.bit_len() as u32, cost: cost as u32 };
        }
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn cost(&self, blobs: Range<usize>) -> usize {
        (self.offsets[blobs.end].cost - self.offsets[blobs.start].cost) as usize
    }

    /// As many of `blobs` as this much credit pays for.
    pub(super) fn affordable(&self, blobs: Range<usize>, credit: u64) -> Range<usize> {
        let limit = u64::from(self.offsets[blobs.start].cost) + credit;
        let ends = &self.offsets[blobs.start + 1..=blobs.end];
        blobs.start..blobs.start + ends.partition_point(|end| u64::from(end.cost) <= limit)
    }

    /// Writes those of `blobs` that end within `room` bits and, after the first, start within `turn` bits. Returns how
    /// many they are. The bit that goes on with a frame is left out for the first, which may begin one.
    pub(super) fn write(&self, w: &mut BitWriter<'_>, blobs: Range<usize>, room: usize, turn: usize) -> usize {
        let start = self.offsets[blobs.start].bits as usize + 1;
        let ends = &self.offsets[blobs.start + 1..=blobs.end];
        let length = |end: &Offset| end.bits as usize - start;
        let fitting = ends.partition_point(|end| length(end) <= room);
        let count = fitting.min(1 + ends.partition_point(|end| length(end) < turn));
        let Some(length) = ends[..count].last().map(length) else { return 0 };
        let in_first_byte = length.min(8 - start % 8);
        w.write_bits((self.bytes[start / 8] >> (start % 8)).into(), in_first_byte as u32);
        w.write_bit_run(&self.bytes[start / 8 + 1..], length - in_first_byte);
        count
    }
}

/// How far one queue has come with a batch.
pub(super) struct Share {
    batch: Arc<SharedBatch>,
    /// How many blobs have been sent at least once.
    sent: usize,
    /// A bit for each blob.
    acknowledged: u128,
    /// How many blobs no longer count against the queue's limits.
    freed: usize,
}

impl Share {
    pub(super) fn new(batch: Arc<SharedBatch>) -> Self {
        Self { batch, sent: 0, acknowledged: 0, freed: 0 }
    }

    pub(super) fn batch(&self) -> &SharedBatch {
        &self.batch
    }

    /// Up to `count` blobs, from the next to be sent on.
    pub(super) fn unsent(&self, count: usize) -> Range<usize> {
        self.sent..self.batch.len().min(self.sent + count)
    }

    /// Says whether all have been sent now.
    pub(super) fn on_sent(&mut self, count: usize) -> bool {
        self.sent += count;
        self.sent == self.batch.len()
    }

    /// Whether any blob has been sent and not yet freed.
    pub(super) fn is_in_flight(&self) -> bool {
        self.freed < self.sent
    }

    /// Returns how many of these blobs, which are not none, were not acknowledged before.
    pub(super) fn on_acknowledged(&mut self, blobs: Range<usize>) -> usize {
        let new = u128::MAX >> (MAX_BLOBS - blobs.len()) << blobs.start & !self.acknowledged;
        self.acknowledged |= new;
        new.count_ones() as usize
    }

    /// The first run of unacknowledged blobs among these, which are not none.
    pub(super) fn missing(&self, blobs: Range<usize>) -> Option<Range<usize>> {
        let start = blobs.start + (self.acknowledged >> blobs.start).trailing_ones() as usize;
        let len = || (self.acknowledged >> start).trailing_zeros() as usize;
        (start < blobs.end).then(|| start..blobs.end.min(start + len()))
    }

    /// Takes off the books the blobs that are acknowledged without a gap before them. Says whether that is all of them.
    pub(super) fn free_acknowledged(&mut self, usage: &mut Usage) -> bool {
        let blobs = self.freed..self.acknowledged.trailing_ones() as usize;
        self.freed = blobs.end;
        usage.remove_blobs(blobs.len(), self.batch.cost(blobs));
        self.freed == self.batch.len()
    }
}
