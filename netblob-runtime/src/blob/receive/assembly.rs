//! A split blob while its parts arrive.
//!
//! Its bytes are kept in small pages that are made as they are needed. So the work follows the bytes that have come,
//! whatever size the parts claim.

use std::collections::BTreeMap;

use crate::blob::frame::{BLOCK, Head, Outline, Part};
use crate::blob::limits::OVERHEAD;
use crate::blob::stream;
use crate::error::Violation;
use crate::packet::payload::Payload;

const PAGE_BLOCKS: usize = u32::BITS as usize;
pub(super) const PAGE_BYTES: usize = PAGE_BLOCKS * BLOCK;

struct Page {
    /// A bit for each block that has come.
    present: u32,
    bytes: Box<[u8]>,
}

pub(super) struct Assembly {
    head: Head,
    outline: Outline,
    pages: BTreeMap<usize, Page>,
    blocks: usize,
}

impl Assembly {
    pub(super) fn new(head: Head, outline: Outline) -> Self {
        Self { head, outline, pages: BTreeMap::new(), blocks: 0 }
    }

    /// What the blob will count for once it is whole. It is reserved with the first part.
    pub(super) fn cost(outline: &Outline) -> usize {
        outline.size + OVERHEAD
    }

    pub(super) fn outline(&self) -> &Outline {
        &self.outline
    }

    pub(super) fn bytes_done(&self) -> usize {
        self.outline.progress(self.blocks)
    }

    /// Whether the part claims to belong to the same blob as the earlier ones.
    pub(super) fn matches(&self, head: Head, part: &Part) -> bool {
        (self.head, self.outline) == (head, part.outline)
    }

    /// Stores a part that [matches](Self::matches), and says whether the blob is whole.
    pub(super) fn add(&mut self, part: &Part, mut bytes: &[u8]) -> bool {
        let mut at = part.bytes().start;
        while !bytes.is_empty() {
            let (number, offset) = (at / PAGE_BYTES, at % PAGE_BYTES);
            let page_len = PAGE_BYTES.min(self.outline.total - number * PAGE_BYTES);
            let page = self.pages.entry(number).or_insert_with(|| Page { present: 0, bytes: vec![0; page_len].into() });
            let (here, later) = bytes.split_at(bytes.len().min(page_len - offset));
            page.bytes[offset..][..here.len()].copy_from_slice(here);
            let blocks = u32::MAX >> (PAGE_BLOCKS - here.len().div_ceil(BLOCK)) << (offset / BLOCK);
            self.blocks += (blocks & !page.present).count_ones() as usize;
            page.present |= blocks;
            (at, bytes) = (at + here.len(), later);
        }
        self.blocks == self.outline.blocks()
    }

    pub(super) fn finish(self) -> Result<Payload, Violation> {
        let mut stream = Vec::with_capacity(self.outline.total);
        self.pages.into_values().for_each(|page| stream.extend_from_slice(&page.bytes));
        stream::join(stream, self.outline.size)
    }
}
