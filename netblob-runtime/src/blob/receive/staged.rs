//! The blobs of the packet being read. They count only once all of it has parsed.

use std::ops::Range;

use netblob_core::BitReader;

use super::assembly::PAGE_BYTES;
use crate::blob::frame::{self, Content, Head, Part, Prefix};
use crate::blob::limits::OVERHEAD;
use crate::error::PacketError;
use crate::packet::codes::Parsed;
use crate::packet::payload::Payload;
use crate::packet::trail::{Parser, Step, Trail};
use crate::tick::Tick;

/// More blobs than a packet of 1,500 bytes can hold.
const KEPT_PIECES: usize = 1200;

pub(super) enum Piece {
    Whole(Content, Payload),
    /// A part, and where its bytes are staged.
    Part(Box<Part>, Range<usize>),
}

#[derive(Default)]
pub(super) struct Staged {
    pieces: Vec<(Head, Tick, Piece)>,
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
        let types = parser.registry.blobs.len();
        loop {
            let (content, payload) = frame::read_whole(r, &head, parser)?;
            let prefix = matches!(payload, Payload::Inline(_)).then(|| Prefix::new(content, types, payload.bit_len()));
            self.push_whole(r, &mut head, (content, payload), &is_repeat, parser.trail);
            while let Some(prefix) = prefix.filter(|prefix| prefix.skip(r)) {
                let payload = Payload::read(r, prefix.bit_len as u64, Vec::new())?;
                self.push_whole(r, &mut head, (content, payload), &is_repeat, parser.trail);
            }
            if !r.read_bool()? {
                parser.trail.mark(r, || Step::End);
                return Ok(());
            }
        }
    }

    /// Moves `head` on to the next blob of the frame.
    #[inline(always)]
    fn push_whole(
        &mut self,
        r: &BitReader<'_>,
        head: &mut Head,
        (content, payload): (Content, Payload),
        is_repeat: impl Fn(&Head) -> bool,
        trail: &mut Trail,
    ) {
        trail.mark(r, || Step::Whole {
            head: head.to_string(),
            index: content.type_index(),
            payload: payload.clone(),
            repeated: is_repeat(head),
        });
        if let Payload::Shared(_) = payload {
            self.work += payload.size();
        }
        self.pieces.push((*head, self.sent, Piece::Whole(content, payload)));
        *head = head.successor();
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
        self.work += PAGE_BYTES;
        self.pieces.push((head, self.sent, Piece::Part(Box::new(part), at)));
        Ok(())
    }

    /// The pieces in the packet's order, and the bytes of the parts among them.
    #[inline]
    pub(super) fn drain(&mut self) -> (impl Iterator<Item = (Head, Tick, Piece)>, &[u8]) {
        self.work += self.pieces.len() * OVERHEAD;
        (self.pieces.drain(..), &self.bytes)
    }

    /// Drops what is left, and frees what an unusually large packet took, so that a peer cannot make us keep it.
    /// Returns the work since the last call.
    #[inline]
    pub(super) fn clear(&mut self) -> usize {
        let work = std::mem::take(&mut self.work) + self.pieces.len() * OVERHEAD;
        self.pieces.clear();
        self.pieces.shrink_to(KEPT_PIECES);
        self.bytes.clear();
        work
    }
}
