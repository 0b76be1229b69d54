//! Writes one blob, one part of it, or blobs of a shared batch into a packet. What does not fit is taken back.

use std::ops::Range;

use super::carried::Batched;
use super::shared_batch::SharedBatch;
use super::split::Split;
use crate::blob::frame::{self, BLOCK, Content, Head, Part};
use crate::packet::payload::Payload;
use crate::packet::section::Section;
use crate::packet::writer::Packet;
use crate::tick::Tick;

/// A shorter part is not worth its head, unless it is all that is left.
const MIN_BLOCKS: usize = 4;

pub(super) struct FrameWriter {
    types: usize,
    /// The head that a blob must have to join the last frame, and the bit at which that frame ends.
    open: Option<(Head, usize)>,
    dating: Option<Dating>,
}

/// For a client that uses scenes, a packet says when its blobs were sent, unless that is in its own tick.
#[derive(Clone, Copy)]
struct Dating {
    packet_tick: Tick,
    /// That of the blobs from here on.
    stated: Tick,
}

impl FrameWriter {
    pub(super) fn new(types: usize) -> Self {
        Self { types, open: None, dating: None }
    }

    pub(super) fn types(&self) -> usize {
        self.types
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self) {
        self.open = None;
    }

    pub(super) fn date_blobs_from(&mut self, packet_tick: Tick) {
        self.dating = Some(Dating { packet_tick, stated: packet_tick });
    }

    /// Says when the next blob was `sent`, if that is needed. The result is to be kept if the blob is.
    #[inline]
    fn write_date(&self, packet: &mut Packet<'_>, head: Head, sent: Tick) -> Option<Dating> {
        let dating = self.dating?;
        if head.is_snapshot || dating.stated == sent {
            return Some(dating);
        }
        packet.begin_section(Section::Sent);
        // An urgent blob leaves before its tick.
        packet.w.write_golomb(dating.packet_tick.next() - sent, 0);
        Some(Dating { stated: sent, ..dating })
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

    #[inline]
    fn join_or_begin_frame(&self, packet: &mut Packet<'_>, head: Head) {
        if self.continuation(packet) == Some(head) {
            packet.w.write_bool(true);
        } else {
            packet.begin_list(Section::Blobs);
            packet.w.write_bool(false);
            head.write(&mut packet.w);
        }
    }

    /// Says whether it fitted.
    #[inline]
    pub(super) fn write_whole(
        &mut self,
        packet: &mut Packet<'_>,
        (head, sent): (Head, Tick),
        content: Content,
        payload: &Payload,
    ) -> bool {
        let undo = packet.begin_item();
        let dating = self.write_date(packet, head, sent);
        self.join_or_begin_frame(packet, head);
        frame::write_whole(packet, content, self.types, payload);
        let fits = packet.end_item(undo, 0);
        if fits {
            self.dating = dating;
            self.set_continuation(head.advanced(1), packet);
        }
        fits
    }

    /// Writes as many of the `wanted` blobs as there is room for in this turn, and narrows it to those. Returns how many
    /// they are, unless none fitted.
    pub(super) fn write_batched(
        &mut self,
        packet: &mut Packet<'_>,
        sent: Tick,
        batch: &SharedBatch,
        wanted: &mut Batched,
        turn_end: usize,
    ) -> Option<usize> {
        let (undo, blobs) = (packet.begin_item(), wanted.blobs());
        let dating = self.write_date(packet, wanted.head(), sent);
        self.join_or_begin_frame(packet, wanted.head());
        let (room, turn) = (packet.room(), packet.limit(turn_end).saturating_sub(packet.w.bit_len()));
        let count = batch.write(&mut packet.w, blobs.clone(), room, turn);
        if count == 0 {
            packet.undo(undo);
            return None;
        }
        packet.end_item(undo, 0).then(|| {
            *wanted = wanted.narrowed(blobs.start..blobs.start + count);
            self.dating = dating;
            self.set_continuation(wanted.following(), packet);
            count
        })
    }

    /// Writes as many of the blocks as there is room and allowance for in this turn, and returns which.
    pub(super) fn write_part(
        &mut self,
        packet: &mut Packet<'_>,
        (head, sent): (Head, Tick),
        (payload, split): (&Payload, &Split),
        wanted: Range<usize>,
        turn_end: usize,
    ) -> Option<Range<usize>> {
        let mut part = Part { outline: split.outline(), blocks: wanted };
        let undo = packet.begin_item();
        let dating = self.write_date(packet, head, sent);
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
        packet.end_item(undo, 0).then(|| {
            self.dating = dating;
            part.blocks
        })
    }
}
