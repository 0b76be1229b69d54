//! Writes one blob, or one part of it, into a packet. What does not fit is rolled back.

use std::ops::Range;

use super::queue::Entry;
use crate::blob::frame::{self, BLOCK, Content, Head, Part};
use crate::connection::Packet;
use crate::packet::exports::Exporter;

/// A shorter part is not worth its head, unless it is all that is left.
const MIN_BLOCKS: usize = 4;

/// The blob section of the packet being written.
pub(in crate::blob) struct Section<'a, 'b> {
    pub(in crate::blob) packet: &'a mut Packet<'b>,
    pub(in crate::blob) exporter: &'a mut Exporter,
    pub(in crate::blob) types: usize,
    /// The head that the next blob must have to join the open frame.
    pub(in crate::blob) run: Option<Head>,
}

impl Section<'_, '_> {
    #[inline]
    fn begin_frame(&mut self, head: Head, is_part: bool) {
        if self.run.is_some() {
            self.packet.w.write_bool(false);
        }
        self.packet.w.write_bool(true);
        self.packet.w.write_bool(is_part);
        head.write(&mut self.packet.w);
    }

    /// Writes a blob, or nothing if it does not fit.
    #[inline]
    pub(in crate::blob) fn whole(&mut self, entry: &Entry) -> bool {
        let Content::Blob(index) = entry.content else { return false };
        let marks = (self.packet.w.checkpoint(), self.exporter.journal.mark());
        if self.run == Some(entry.head) {
            self.packet.w.write_bool(true);
        } else {
            self.begin_frame(entry.head, false);
        }
        frame::write_whole(&mut self.packet.w, index, self.types, &entry.payload, self.exporter);
        if !self.packet.fits() {
            self.packet.w.rollback(marks.0);
            self.exporter.journal.rollback(marks.1);
            return false;
        }
        self.packet.has_content = true;
        self.run = Some(entry.head.successor());
        true
    }

    /// Writes as many of the blocks as there is room and budget for, and returns which.
    pub(in crate::blob) fn part(&mut self, entry: &Entry, wanted: Range<usize>) -> Option<Range<usize>> {
        let split = entry.split.as_ref()?;
        let mut part =
            Part { transfer: split.transfer, content: entry.content, total: split.acked.total, blocks: wanted };
        let start = self.packet.w.checkpoint();
        self.begin_frame(entry.head, true);
        let after_head = self.packet.w.checkpoint();
        // Written once to learn its length, which can only shrink with the part.
        part.write(&mut self.packet.w, entry.head.delivery, self.types);
        let affordable = (self.packet.allowance() / (8 * BLOCK)).max(2 * MIN_BLOCKS);
        let count = part.blocks.len().min(self.packet.room() / (8 * BLOCK)).min(affordable);
        if count < MIN_BLOCKS.min(part.blocks.len()) {
            self.packet.w.rollback(start);
            return None;
        }
        self.packet.w.rollback(after_head);
        part.blocks.end = part.blocks.start + count;
        part.write(&mut self.packet.w, entry.head.delivery, self.types);
        split.write(&mut self.packet.w, &entry.payload, part.bytes());
        self.packet.has_content = true;
        self.run = None;
        Some(part.blocks)
    }

    /// Writes a blob, or its next part, for the first time. Says whether that was the last of it, if anything fitted.
    #[inline]
    pub(in crate::blob) fn advance(
        &mut self,
        entry: &mut Entry,
        mut on_part: impl FnMut(Range<usize>),
    ) -> Option<bool> {
        let Some(split) = &entry.split else { return self.whole(entry).then_some(true) };
        let last = split.acked.len();
        let written = self.part(entry, split.next..last)?;
        entry.split.as_mut()?.next = written.end;
        on_part(written.clone());
        Some(written.end == last)
    }
}
