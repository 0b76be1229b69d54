//! A split blob while its parts arrive.

use super::frame::{Content, Head, Part};
use super::limits::OVERHEAD;
use super::split::{self, Blocks, TRAILER};
use crate::error::Violation;
use crate::payload::Payload;

pub(super) struct Assembly {
    pub(super) head: Head,
    pub(super) content: Content,
    pub(super) blocks: Blocks,
    stream: Vec<u8>,
}

impl Assembly {
    /// What the blob will count for once it is whole. It is reserved before anything is allocated.
    pub(super) fn cost(total: usize) -> usize {
        total.saturating_sub(TRAILER) + OVERHEAD
    }

    pub(super) fn new(head: Head, part: &Part) -> Self {
        Self { head, content: part.content, blocks: Blocks::new(part.total), stream: vec![0; part.total] }
    }

    /// Whether the part claims to belong to the same blob as the earlier ones.
    pub(super) fn matches(&self, head: Head, part: &Part) -> bool {
        (self.head, self.content, self.blocks.total) == (head, part.content, part.total)
    }

    /// Stores a part that [matches](Self::matches), and says whether the blob is whole.
    pub(super) fn add(&mut self, part: &Part, bytes: &[u8]) -> bool {
        self.stream[part.bytes()].copy_from_slice(bytes);
        self.blocks.insert(part.blocks.clone());
        self.blocks.is_complete()
    }

    pub(super) fn finish(self) -> Result<Payload, Violation> {
        split::join(self.stream)
    }
}
