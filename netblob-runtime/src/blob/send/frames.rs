//! Writes one blob, or one part of it, into a packet. What does not fit is taken back.

use std::ops::Range;

use super::split::Split;
use crate::blob::frame::{self, BLOCK, Content, Head, Part};
use crate::packet::payload::Payload;
use crate::packet::section::Section;
use crate::packet::writer::Packet;

/// A shorter part is not worth its head, unless it is all that is left.
const MIN_BLOCKS: usize = 4;

pub(super) struct FrameWriter {
    types: usize,
    /// The head that a blob must have to join the last frame, and the bit at which that frame ends.
    open: Option<(Head, usize)>,
}

impl FrameWriter {
    pub(super) fn new(types: usize) -> Self {
        Self { types, open: None }
    }

    pub(super) fn types(&self) -> usize {
        self.types
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self) {
        self.open = None;
    }

    /// The head that would continue the last frame, if nothing else has been written since.
    #[inline]
    pub(super) fn continuation(&self, packet: &Packet<'_>) -> Option<Head> {
        self.open.filter(|&(_, end)| end == packet.w.bit_len()).map(|(head, _)| head)
    }

    #[inline]
    pub(super) fn set_continuation(&mut self, head: Head, packet: &Packet<'_>) {
        self.open = Some((head, packet.w.bit_len()));
    }

    /// Says whether it fitted.
    #[inline]
    pub(super) fn write_whole(
        &mut self,
        packet: &mut Packet<'_>,
        head: Head,
        content: Content,
        payload: &Payload,
    ) -> bool {
        let undo = packet.begin_item();
        if self.continuation(packet) == Some(head) {
            packet.w.write_bool(true);
        } else {
            packet.begin_list(Section::Blobs);
            packet.w.write_bool(false);
            head.write(&mut packet.w);
        }
        frame::write_whole(packet, content, self.types, payload);
        let fits = packet.end_item(undo, 0);
        if fits {
            self.set_continuation(head.successor(), packet);
        }
        fits
    }

    /// Writes as many of the blocks as there is room and allowance for in this turn, and returns which.
    pub(super) fn write_part(
        &self,
        packet: &mut Packet<'_>,
        (head, payload, split): (Head, &Payload, &Split),
        wanted: Range<usize>,
        turn_end: usize,
    ) -> Option<Range<usize>> {
        let mut part = Part { outline: split.outline(), blocks: wanted };
        let undo = packet.begin_item();
        packet.begin_section(Section::Blobs);
        packet.w.write_bool(true);
        head.write(&mut packet.w);
        // Written once to learn its length, which can only shrink with the part.
        let after_head = packet.w.checkpoint();
        part.write(&mut packet.w, self.types);
        let turn = turn_end.saturating_sub(packet.w.bit_len()).min(packet.allowance());
        let affordable = (turn / (8 * BLOCK)).max(2 * MIN_BLOCKS);
        let count = part.blocks.len().min(packet.room() / (8 * BLOCK)).min(affordable);
        if count < MIN_BLOCKS.min(part.blocks.len()) {
            packet.undo(undo);
            return None;
        }
        packet.w.rollback(after_head);
        part.blocks.end = part.blocks.start + count;
        part.write(&mut packet.w, self.types);
        split.write(&mut packet.w, payload, part.bytes());
        packet.end_item(undo, 0).then_some(part.blocks)
    }
}
