//! A split blob while its parts arrive.

use crate::blob::frame::{Content, Head, Part};
use crate::blob::limits::OVERHEAD;
use crate::blob::split::{self, Blocks, TRAILER};
use crate::error::Violation;
use crate::packet::payload::Payload;

pub(in crate::blob) struct Assembly {
    pub(in crate::blob) head: Head,
    pub(in crate::blob) content: Content,
    pub(in crate::blob) blocks: Blocks,
    stream: Vec<u8>,
}

impl Assembly {
    /// What the blob will count for once it is whole. It is reserved before anything is allocated.
    pub(in crate::blob) fn cost(total: usize) -> usize {
        total.saturating_sub(TRAILER) + OVERHEAD
    }

    pub(in crate::blob) fn new(head: Head, part: &Part) -> Self {
        Self { head, content: part.content, blocks: Blocks::new(part.total), stream: vec![0; part.total] }
    }

    /// Whether the part claims to belong to the same blob as the earlier ones.
    pub(in crate::blob) fn matches(&self, head: Head, part: &Part) -> bool {
        (self.head, self.content, self.blocks.total) == (head, part.content, part.total)
    }

    /// Stores a part that [matches](Self::matches), and says whether the blob is whole.
    pub(in crate::blob) fn add(&mut self, part: &Part, bytes: &[u8]) -> bool {
        self.stream[part.bytes()].copy_from_slice(bytes);
        self.blocks.insert(part.blocks.clone());
        self.blocks.is_complete()
    }

    pub(in crate::blob) fn finish(self) -> Result<Payload, Violation> {
        split::join(self.stream)
    }
}
