//! Which blobs are sent in parts, and how far each has come.

use std::ops::Range;

use bitvec::vec::BitVec;
use netblob_core::{BitWriter, Delivery};

use crate::blob::frame::{Content, Outline};
use crate::blob::stream;
use crate::config::{Config, Side};
use crate::packet::payload::Payload;

/// The most bytes that a packet spends beside its only blob.
const HEADERS: usize = 128;

/// How many split blobs that will not be resent may be partly sent: half of what a receiver assembles at once.
const MAX_OPEN: usize = 16;

pub(super) struct Splitter {
    reliable_above: usize,
    others_above: usize,
    next_serial: u16,
    open: usize,
}

impl Splitter {
    pub(super) fn new(config: &Config, side: Side) -> Self {
        Self {
            reliable_above: config.split_reliable,
            others_above: config.split_unreliable.unwrap_or(if side == Side::Server { 256 } else { 850 }),
            next_serial: u16::MAX - 20,
            open: 0,
        }
    }

    /// The size above which a blob is split.
    #[inline]
    pub(super) fn threshold(&self, delivery: Delivery, packet_size: usize) -> usize {
        let chosen = if delivery == Delivery::Reliable { self.reliable_above } else { self.others_above };
        chosen.min(packet_size.saturating_sub(HEADERS))
    }

    pub(super) fn may_open_another(&self) -> bool {
        self.open < MAX_OPEN
    }

    pub(super) fn split(&mut self, payload: &Payload, content: Content, delivery: Delivery) -> Box<Split> {
        let serial = (delivery != Delivery::Reliable).then(|| {
            self.open += 1;
            self.next_serial = self.next_serial.wrapping_add(1);
            self.next_serial
        });
        let trailer = stream::trailer(payload);
        let outline = Outline { serial, content, size: payload.size(), total: payload.bytes().len() + trailer.len() };
        let acked = BitVec::repeat(false, if serial.is_none() { outline.blocks() } else { 0 });
        Box::new(Split { outline, trailer, next_block: 0, acked, acked_count: 0 })
    }

    /// A split blob that will not be resent has been sent in full, or dropped.
    pub(super) fn on_closed(&mut self) {
        self.open -= 1;
    }
}

pub(super) struct Split {
    outline: Outline,
    trailer: Vec<u8>,
    /// The first block that has never been sent.
    next_block: usize,
    acked: BitVec,
    acked_count: usize,
}

impl Split {
    pub(super) fn outline(&self) -> Outline {
        self.outline
    }

    pub(super) fn unsent(&self) -> Range<usize> {
        self.next_block..self.outline.blocks()
    }

    pub(super) fn on_sent(&mut self, blocks: &Range<usize>) {
        self.next_block = blocks.end;
    }

    /// Says whether all blocks are acknowledged now.
    pub(super) fn on_acknowledged(&mut self, blocks: Range<usize>) -> bool {
        self.acked_count += self.acked[blocks.clone()].count_zeros();
        self.acked[blocks].fill(true);
        self.acked_count == self.outline.blocks()
    }

    pub(super) fn bytes_acknowledged(&self) -> usize {
        self.outline.progress(self.acked_count)
    }

    /// What is left of a range from its first unacknowledged block on.
    pub(super) fn missing(&self, blocks: Range<usize>) -> Option<Range<usize>> {
        Some(blocks.start + self.acked[blocks.clone()].first_zero()?..blocks.end)
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>, payload: &Payload, bytes: Range<usize>) {
        let seam = payload.bytes().len();
        w.write_bytes(&payload.bytes()[bytes.start.min(seam)..bytes.end.min(seam)]);
        w.write_bytes(&self.trailer[bytes.start.saturating_sub(seam)..bytes.end.saturating_sub(seam)]);
    }
}
