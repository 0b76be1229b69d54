//! How blobs are spelled in a packet: a frame of whole blobs that share a head, or of one part.
//!
//! Reliable blobs are numbered across the whole connection, and each names the one before it in its queue. So the
//! receiver keeps order within every queue without knowing that queues exist.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::Range;

use netblob_core::internal::Code;
use netblob_core::{BitReader, BitWriter, Delivery};

use super::options::{Target, TargetKey};
use super::stream::{LENGTH_BYTES, MOST_EXTRA};
use crate::error::PacketError;
use crate::packet::codes::{self, LENGTH_ORDER, Parsed};
use crate::packet::payload::Payload;
use crate::packet::trail::Parser;
use crate::packet::writer::Packet;

const NUMBER_BITS: u32 = 24;
pub(super) const CREDIT_BITS: u32 = 5;

/// Just below a wrap of the wire's bits, so that games and tests cross one early.
pub(super) const FIRST_NUMBER: u64 = (2 << NUMBER_BITS) - 300;

/// How far numbers may run ahead of the oldest unacknowledged one, well within what their low bits can tell apart.
pub(super) const MAX_SPAN: u64 = 1 << (NUMBER_BITS - 3);

/// Parts start and end at multiples of this many bytes. So they can be cut to any packet, and cut again when resent.
pub(super) const BLOCK: usize = 16;

/// What a blob holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// A value of the type with this wire index.
    Blob(u32),
    /// An object's update or despawn that travels reliably.
    Snapshot,
}

impl Content {
    pub(super) fn type_index(self) -> Option<u32> {
        if let Self::Blob(index) = self { Some(index) } else { None }
    }

    #[inline(always)]
    fn write(self, w: &mut BitWriter<'_>, types: usize) {
        if let Self::Blob(index) = self {
            codes::write_choice(w, index as usize, types);
        }
    }

    #[inline(always)]
    fn read(r: &mut BitReader<'_>, head: &Head, types: usize) -> Parsed<Self> {
        if head.is_snapshot {
            return Ok(Self::Snapshot);
        }
        Ok(Self::Blob(codes::read_choice(r, types, "an unknown blob type")? as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Head {
    pub(super) delivery: Delivery,
    /// A snapshot is reliable, and has no target.
    pub(super) is_snapshot: bool,
    pub(super) target: Option<Target>,
    /// A reliable blob's number, once it has one.
    pub(super) number: Option<NonZeroU64>,
    /// The reliable blob before this one in its queue, unless that is known to have been delivered.
    pub(super) after: Option<NonZeroU64>,
}

impl Head {
    /// The head of the blob that comes `count` later in the same frame.
    #[inline]
    pub(super) fn advanced(self, count: usize) -> Self {
        let Some((number, between)) = self.number.zip((count as u64).checked_sub(1)) else { return self };
        let after = number.saturating_add(between);
        Self { number: Some(after.saturating_add(1)), after: Some(after), ..self }
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>) {
        let code = match self.delivery {
            _ if self.is_snapshot => 3,
            Delivery::Reliable => 0,
            Delivery::Ordered => 1,
            _ => 2,
        };
        w.write_bits(code, 2);
        if !self.is_snapshot {
            codes::write_option(w, self.target, |w, target| {
                codes::write_id(w, target.object);
                codes::write_option(w, target.key, |w, key| w.write_golomb(key.get().into(), 2));
            });
        }
        let after = self.after.map(NonZeroU64::get);
        if let Some(number) = self.number {
            codes::write_low(w, number.get(), NUMBER_BITS);
            codes::write_option(w, after, |w, after| w.write_golomb(number.get() - after - 1, 0));
        } else if self.delivery == Delivery::Ordered {
            codes::write_option(w, after, |w, after| codes::write_low(w, after, NUMBER_BITS));
        }
    }

    pub(super) fn read(r: &mut BitReader<'_>, expected: u64) -> Parsed<Self> {
        let (delivery, is_snapshot) = match r.read_bits(2)? {
            0 => (Delivery::Reliable, false),
            1 => (Delivery::Ordered, false),
            2 => (Delivery::Unreliable, false),
            _ => (Delivery::Reliable, true),
        };
        let read_target = |r: &mut BitReader<'_>| {
            let object = codes::read_id(r)?;
            Ok(Target { object, key: codes::read_option(r, |r| codes::read_u32(r, 2).map(TargetKey::new))? })
        };
        let target = if is_snapshot { None } else { codes::read_option(r, read_target)? };
        let (number, after) = match delivery {
            Delivery::Reliable => {
                let number = codes::read_near(r, expected, NUMBER_BITS)?;
                let gap =
                    codes::read_option(r, |r| codes::read_at_most(r, 0, MAX_SPAN, "a blob follows one long gone"))?;
                (Some(number), gap.map(|gap| number - gap - 1))
            }
            Delivery::Ordered => (None, codes::read_option(r, |r| codes::read_near(r, expected, NUMBER_BITS))?),
            _ => (None, None),
        };
        let [number, after] = [number, after].map(|number| number.and_then(NonZeroU64::new));
        Ok(Self { delivery, is_snapshot, target, number, after })
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.delivery.fmt(f)?;
        self.number.iter().try_for_each(|number| write!(f, " {number}"))?;
        self.after.iter().try_for_each(|after| write!(f, " after {after}"))?;
        self.target.iter().try_for_each(|target| write!(f, " on {}", target.object))?;
        self.target.and_then(|target| target.key).iter().try_for_each(|key| write!(f, " key {}", key.get()))
    }
}

#[inline]
pub(super) fn write_whole(packet: &mut Packet<'_>, content: Content, types: usize, payload: &Payload) {
    content.write(&mut packet.w, types);
    packet.w.write_golomb(payload.bit_len() as u64, LENGTH_ORDER);
    packet.w.write_bool(!payload.exports().is_empty());
    if !payload.exports().is_empty() {
        packet.write_exports(payload.exports());
    }
    payload.write(&mut packet.w);
}

#[inline(always)]
pub(super) fn read_whole(r: &mut BitReader<'_>, head: &Head, parser: &mut Parser<'_>) -> Parsed<(Content, Payload)> {
    let content = Content::read(r, head, parser.registry.blobs.len())?;
    let bit_len = r.read_golomb(LENGTH_ORDER)?;
    let exports = codes::read_option(r, |r| parser.exports(r))?;
    Ok((content, Payload::read(r, bit_len, exports.unwrap_or_default())?))
}

/// What precedes the bits of a blob without exports that goes on with a frame. Blobs of one type and size often come
/// in a row, and then it is written and recognized as one number.
#[derive(Clone, Copy)]
pub(super) struct Prefix {
    pub(super) content: Content,
    pub(super) bit_len: usize,
    code: Code,
}

impl Prefix {
    pub(super) const MAX_BITS: usize = 48;

    /// Suits no blob. It stands in until the first one makes its own.
    pub(super) const UNUSED: Self = Self { content: Content::Snapshot, bit_len: 0, code: Code::ONE };

    /// For an inline payload, whose length is short enough for the prefix to fit a word.
    pub(super) fn new(content: Content, types: usize, bit_len: usize) -> Self {
        let mut word = [0; 16];
        let mut w = BitWriter::new(&mut word);
        w.write_bool(true);
        content.write(&mut w, types);
        w.write_golomb(bit_len as u64, LENGTH_ORDER);
        w.write_bool(false);
        let count = w.bit_len() as u32;
        Self { content, bit_len, code: Code::new(u128::from_le_bytes(word) as u64, count) }
    }

    #[inline(always)]
    pub(super) fn write(self, w: &mut BitWriter<'_>) {
        self.code.write(w);
    }

    /// Passes it if it comes next, and its blob is not cut short.
    #[inline(always)]
    pub(super) fn skip(self, r: &mut BitReader<'_>) -> bool {
        r.remaining() >= self.code.bit_len() + self.bit_len && self.code.skip(r)
    }
}

/// What all parts of one blob say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Outline {
    /// Tells apart the split blobs that are not reliable, and so have no number.
    pub(super) serial: Option<u16>,
    pub(super) content: Content,
    /// The payload's size, which limits and credit go by.
    pub(super) size: usize,
    /// The bytes in all parts together.
    pub(super) total: usize,
}

impl Outline {
    pub(super) fn blocks(&self) -> usize {
        self.total.div_ceil(BLOCK)
    }

    /// The share of the size that this many blocks make.
    pub(super) fn progress(&self, blocks: usize) -> usize {
        (blocks * BLOCK).min(self.size)
    }
}

/// What precedes the bytes of a part.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) outline: Outline,
    pub(super) blocks: Range<usize>,
}

impl Part {
    pub(super) fn bytes(&self) -> Range<usize> {
        self.blocks.start * BLOCK..self.outline.total.min(self.blocks.end * BLOCK)
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>, types: usize) {
        let Outline { serial, content, size, total } = self.outline;
        if let Some(serial) = serial {
            w.write_bits(serial.into(), 16);
        }
        content.write(w, types);
        w.write_golomb(size as u64, 12);
        let unusual_total = Some(total).filter(|&total| total != size + LENGTH_BYTES);
        codes::write_option(w, unusual_total, |w, total| w.write_golomb(total as u64, 12));
        w.write_golomb(self.blocks.start as u64, 10);
        w.write_golomb(self.blocks.len() as u64 - 1, 6);
    }

    pub(super) fn read(r: &mut BitReader<'_>, head: &Head, types: usize) -> Parsed<Self> {
        let serial = if head.delivery == Delivery::Reliable { None } else { Some(r.read_bits(16)? as u16) };
        let content = Content::read(r, head, types)?;
        let size = codes::read_at_most(r, 12, i32::MAX as u64, "a split blob is too large")?;
        let longest = size + MOST_EXTRA as u64;
        let total = codes::read_option(r, |r| codes::read_at_most(r, 12, longest, "a split blob is over its size"))?;
        let total = total.unwrap_or(size + LENGTH_BYTES as u64);
        let start = u64::from(codes::read_u32(r, 10)?);
        let end = start + u64::from(codes::read_u32(r, 6)?) + 1;
        if end > total.div_ceil(BLOCK as u64) {
            return Err(PacketError::Malformed("a part lies outside its blob"));
        }
        let outline = Outline { serial, content, size: size as usize, total: total as usize };
        Ok(Self { outline, blocks: start as usize..end as usize })
    }
}
