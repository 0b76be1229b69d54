//! The blobs of the packet being read. They count only once all of it has parsed.

use std::ops::Range;
use std::vec::Drain;

use netblob_core::BitReader;

use super::assembly::PAGE_BYTES;
use crate::blob::frame::{self, Content, Head, Part, Prefix};
use crate::blob::limits::OVERHEAD;
use crate::error::PacketError;
use crate::packet::codes::Parsed;
use crate::packet::payload::{Inline, Payload};
use crate::packet::trail::{Parser, Step};
use crate::tick::Tick;

/// More blobs than a packet of 1,500 bytes can hold.
const KEPT_PIECES: usize = 1200;

pub(super) enum Piece {
    /// Whole blobs in a row that have one type and one size. Their payloads are staged in the same order.
    Run { content: Content, size: usize, count: usize },
    /// A part, and where its bytes are staged.
    Part(Box<Part>, Range<usize>),
}

#[derive(Default)]
pub(super) struct Staged {
    pieces: Vec<(Head, Tick, Piece)>,
    payloads: Vec<Payload>,
    /// The tick in which the frame being read was sent.
    sent: Tick,
    bytes: Vec<u8>,
    /// About what all that was ever staged took to parse, in the bytes that limits count.
    work: usize,
}

impl Staged {
    #[inline]
    pub(super) fn set_sent(&mut self, tick: Tick) {
        self.sent = tick;
    }

    /// Parses one frame. `is_repeat` says whether a reliable blob has come before.
    pub(super) fn read_frame(
        &mut self,
        r: &mut BitReader<'_>,
        expected_number: u64,
        is_repeat: impl Fn(&Head) -> bool,
        parser: &mut Parser<'_>,
    ) -> Parsed<()> {
        let is_part = r.read_bool()?;
        let mut head = Head::read(r, expected_number)?;
        if is_part {
            return self.read_part(r, head, parser);
        }
        loop {
            let (content, first) = frame::read_whole(r, &head, parser)?;
            let (size, staged_before) = (first.size(), self.payloads.len());
            let prefix = match first {
                Payload::Inline(bits) => Some(Prefix::new(content, parser.registry.blobs.len(), bits.bit_len())),
                Payload::Shared(_) => None,
            };
            self.work += if prefix.is_none() { size } else { 0 };
            self.payloads.push(first);
            let step = |run: &[Payload]| {
                let head = head.advanced(run.len() - 1);
                let (index, payload) = (content.type_index(), run[run.len() - 1].clone());
                Step::Whole { head: head.to_string(), index, payload, repeated: is_repeat(&head) }
            };
            parser.trail.mark(r, || step(&self.payloads[staged_before..]));
            if let Some(prefix) = prefix {
                while prefix.skip(r) {
                    self.payloads.push(Payload::Inline(Inline::read(r, prefix.bit_len)));
                    parser.trail.mark(r, || step(&self.payloads[staged_before..]));
                }
            }
            let count = self.payloads.len() - staged_before;
            self.pieces.push((head, self.sent, Piece::Run { content, size, count }));
            head = head.advanced(count);
            if !r.read_bool()? {
                parser.trail.mark(r, || Step::End);
                return Ok(());
            }
        }
    }

    fn read_part(&mut self, r: &mut BitReader<'_>, head: Head, parser: &mut Parser<'_>) -> Parsed<()> {
        let part = Part::read(r, &head, parser.registry.blobs.len())?;
        if part.bytes().len() > r.remaining() / 8 {
            return Err(PacketError::Malformed("a part is cut short"));
        }
        let at = self.bytes.len()..self.bytes.len() + part.bytes().len();
        self.bytes.resize(at.end, 0);
        r.read_bytes(&mut self.bytes[at.clone()])?;
        parser.trail.mark(r, || Step::Part {
            head: head.to_string(),
            index: part.outline.content.type_index(),
            bytes: part.bytes(),
            total: part.outline.total,
        });
        self.work += PAGE_BYTES + OVERHEAD;
        self.pieces.push((head, self.sent, Piece::Part(Box::new(part), at)));
        Ok(())
    }

    /// The pieces in the packet's order, the payloads of the runs among them, and the bytes of the parts.
    #[inline]
    pub(super) fn drain(&mut self) -> (impl Iterator<Item = (Head, Tick, Piece)>, Drain<'_, Payload>, &[u8]) {
        self.work += self.payloads.len() * OVERHEAD;
        (self.pieces.drain(..), self.payloads.drain(..), &self.bytes)
    }

    /// Drops what is left, and frees what an unusually large packet took, so that a peer cannot make us keep it.
    /// Returns the work since the last call.
    #[inline]
    pub(super) fn clear(&mut self) -> usize {
        let work = std::mem::take(&mut self.work) + self.payloads.len() * OVERHEAD;
        self.payloads.clear();
        self.payloads.shrink_to(KEPT_PIECES);
        self.pieces.clear();
        self.pieces.shrink_to(KEPT_PIECES);
        self.bytes.clear();
        work
    }
}
