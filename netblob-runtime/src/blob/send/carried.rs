//! The reliable data that a packet carried, by its place in a line.

use std::num::NonZeroU64;
use std::ops::Range;

use netblob_core::Delivery;

use super::line::Position;
use crate::blob::frame::Head;

#[derive(Clone)]
pub(super) enum Carried {
    Whole(Range<Position>),
    /// These blocks of a split blob.
    Part(Position, Range<usize>),
    Batched(Batched),
}

/// Blobs of a shared batch whose numbers are consecutive. Only this remembers the numbers, for a resend.
#[derive(Clone, Copy)]
pub(crate) struct Batched {
    position: Position,
    start: u16,
    end: u16,
    /// The first blob's number, and the blob before it in its queue.
    number: NonZeroU64,
    after: Option<NonZeroU64>,
}

impl Batched {
    pub(super) fn new(position: Position, blobs: Range<usize>, number: NonZeroU64, after: Option<NonZeroU64>) -> Self {
        Self { position, start: blobs.start as u16, end: blobs.end as u16, number, after }
    }

    pub(super) fn position(&self) -> Position {
        self.position
    }

    /// Their indices in the batch.
    pub(super) fn blobs(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    /// The first blob's head.
    pub(super) fn head(&self) -> Head {
        let (number, after) = (Some(self.number), self.after);
        Head { delivery: Delivery::Reliable, is_snapshot: false, target: None, number, after }
    }

    /// The head of a blob that would follow the last in the same frame.
    pub(super) fn following(&self) -> Head {
        self.head().advanced(self.blobs().len())
    }

    /// Only these of its blobs.
    pub(super) fn narrowed(&self, blobs: Range<usize>) -> Self {
        let passed = blobs.start - usize::from(self.start);
        Self::new(self.position, blobs, self.number.saturating_add(passed as u64), self.head().advanced(passed).after)
    }
}
