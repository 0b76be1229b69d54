//! The blob section of a packet.
//!
//! ```text
//! section = 0 | 1 option(credit:5) (1 frame)* 0
//! frame   = 0 head whole (1 whole)* 0                 consecutive blobs share a head
//!         | 1 head part
//! head    = delivery:2 option(id option(golomb2(key)))
//!           reliable: number:24 option(golomb0(number - after - 1))
//!           ordered:  option(after:24)
//! whole   = type golomb7(bits) option(exports) bits
//! part    = [transfer:16, unless reliable] content golomb12(total bytes) golomb10(first block) golomb6(blocks - 1) bytes
//! ```
//!
//! Reliable blobs are numbered across the whole connection, and each names the one before it in its queue. So the
//! receiver keeps order within every queue without knowing that queues exist.

use std::fmt;
use std::ops::Range;

use netblob_core::internal::Code;
use netblob_core::{BitReader, BitWriter, Delivery};

use super::options::{Target, TargetKey};
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};
use crate::packet::exports::{Exporter, Importer};
use crate::packet::payload::Payload;
use crate::packet::trail::Trail;

const NUMBER_BITS: u32 = 24;
pub(super) const CREDIT_BITS: u32 = 5;

/// Just below a wrap of the wire's bits, so that games and tests cross one early.
pub(super) const FIRST_NUMBER: u64 = (2 << NUMBER_BITS) - 300;

/// How far numbers may run ahead of the oldest unacknowledged one, well within what their low bits can tell apart.
pub(super) const MAX_SPAN: u64 = 1 << (NUMBER_BITS - 3);

/// Parts start and end at multiples of this many bytes. So they can be cut to any packet, and cut again when resent.
pub(super) const BLOCK: usize = 16;

/// What a split blob holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// A blob of the type with this wire index.
    Blob(u32),
    /// An object's update that has to arrive whole, or ahead of an attachment.
    Snapshot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Head {
    pub(super) delivery: Delivery,
    pub(super) target: Option<Target>,
    /// A reliable blob's number. Zero for the others.
    pub(super) number: u64,
    /// The reliable blob before this one in its queue, unless that is known to have been delivered.
    pub(super) after: Option<u64>,
}

impl Head {
    /// The head that the next blob in the same frame has.
    #[inline]
    pub(super) fn successor(self) -> Self {
        match self.delivery {
            Delivery::Reliable => Self { number: self.number + 1, after: Some(self.number), ..self },
            _ => self,
        }
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>) {
        let code = match self.delivery {
            Delivery::Reliable => 0,
            Delivery::Ordered => 1,
            _ => 2,
        };
        w.write_bits(code, 2);
        codes::write_option(w, self.target, |w, target| {
            codes::write_id(w, target.object);
            codes::write_option(w, target.key, |w, key| w.write_golomb(key.get().into(), 2));
        });
        match self.delivery {
            Delivery::Reliable => {
                codes::write_low(w, self.number, NUMBER_BITS);
                codes::write_option(w, self.after, |w, after| w.write_golomb(self.number - after - 1, 0));
            }
            Delivery::Ordered => codes::write_option(w, self.after, |w, after| codes::write_low(w, after, NUMBER_BITS)),
            _ => {}
        }
    }

    pub(super) fn read(r: &mut BitReader<'_>, expected: u64) -> Parsed<Self> {
        const DELIVERIES: [Delivery; 3] = [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable];
        let delivery = DELIVERIES[codes::read_choice(r, DELIVERIES.len(), "an unknown delivery")?];
        let target = codes::read_option(r, |r| {
            let object = codes::read_id(r)?;
            Ok(Target { object, key: codes::read_option(r, |r| codes::read_u32(r, 2).map(TargetKey::new))? })
        })?;
        let (number, after) = match delivery {
            Delivery::Reliable => {
                let number = codes::read_near(r, expected, NUMBER_BITS)?;
                let gap =
                    codes::read_option(r, |r| codes::read_at_most(r, 0, MAX_SPAN, "a blob follows one long gone"))?;
                (number, gap.map(|gap| number - gap - 1))
            }
            Delivery::Ordered => (0, codes::read_option(r, |r| codes::read_near(r, expected, NUMBER_BITS))?),
            _ => (0, None),
        };
        Ok(Self { delivery, target, number, after })
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.delivery.fmt(f)?;
        if self.delivery == Delivery::Reliable {
            write!(f, " {}", self.number)?;
        }
        self.after.iter().try_for_each(|after| write!(f, " after {after}"))?;
        self.target.iter().try_for_each(|target| write!(f, " on {}", target.object))?;
        self.target.and_then(|target| target.key).iter().try_for_each(|key| write!(f, " key {}", key.get()))
    }
}

#[inline]
pub(super) fn write_whole(w: &mut BitWriter<'_>, index: u32, types: usize, payload: &Payload, exporter: &mut Exporter) {
    write_kind(w, index, types, payload.bit_len());
    let exports = payload.exports();
    codes::write_option(w, (!exports.is_empty()).then_some(exports), |w, exports| exporter.write(w, exports));
    payload.write(w);
}

/// What precedes the bits of a blob without exports that goes on with a frame. Blobs of one type and size often come
/// in a row, and then it is written and recognized as one number.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub(super) index: u32,
    pub(super) bit_len: usize,
    code: Code,
}

impl Lead {
    /// For an inline payload, whose length is short enough for the lead to fit a word.
    pub(super) fn new(index: u32, types: usize, bit_len: usize) -> Self {
        let mut word = [0; 16];
        let mut w = BitWriter::new(&mut word);
        w.write_bool(true);
        write_kind(&mut w, index, types, bit_len);
        w.write_bool(false);
        let count = w.bit_len() as u32;
        Self { index, bit_len, code: Code::new(u128::from_le_bytes(word) as u64, count) }
    }

    #[inline(always)]
    pub(super) fn write(self, w: &mut BitWriter<'_>) {
        self.code.write(w);
    }

    /// Passes it if it comes next.
    #[inline(always)]
    pub(super) fn skip(self, r: &mut BitReader<'_>) -> bool {
        self.code.skip(r)
    }
}

#[inline(always)]
fn write_kind(w: &mut BitWriter<'_>, index: u32, types: usize, bit_len: usize) {
    codes::write_choice(w, index as usize, types);
    w.write_golomb(bit_len as u64, 7);
}

#[inline(always)]
pub(super) fn read_whole(
    r: &mut BitReader<'_>,
    types: usize,
    importer: &mut Importer,
    trail: &mut Trail,
) -> Parsed<(u32, Payload)> {
    let index = codes::read_choice(r, types, "an unknown blob type")? as u32;
    let bit_len = r.read_golomb(7)?;
    let exports = codes::read_option(r, |r| trail.exports(r, |r| importer.read(r, usize::MAX)))?;
    Ok((index, Payload::read(r, bit_len, exports.unwrap_or_default())?))
}

/// What precedes the bytes of a part.
#[derive(Clone, Debug)]
pub(super) struct Part {
    /// Tells apart the split blobs that have no number.
    pub(super) transfer: u16,
    pub(super) content: Content,
    /// The bytes in all parts together.
    pub(super) total: usize,
    pub(super) blocks: Range<usize>,
}

impl Part {
    pub(super) fn bytes(&self) -> Range<usize> {
        self.blocks.start * BLOCK..self.total.min(self.blocks.end * BLOCK)
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>, delivery: Delivery, types: usize) {
        if delivery != Delivery::Reliable {
            w.write_bits(self.transfer.into(), 16);
        }
        let content = match self.content {
            Content::Blob(index) => index as usize,
            Content::Snapshot => types,
        };
        codes::write_choice(w, content, types + 1);
        w.write_golomb(self.total as u64, 12);
        w.write_golomb(self.blocks.start as u64, 10);
        w.write_golomb(self.blocks.len() as u64 - 1, 6);
    }

    pub(super) fn read(r: &mut BitReader<'_>, delivery: Delivery, types: usize) -> Parsed<Self> {
        let transfer = if delivery == Delivery::Reliable { 0 } else { r.read_bits(16)? as u16 };
        let content = match codes::read_choice(r, types + 1, "an unknown blob type")? {
            index if index < types => Content::Blob(index as u32),
            _ => Content::Snapshot,
        };
        let total = codes::read_at_most(r, 12, i32::MAX as u64, "a split blob is too large")?;
        let start = u64::from(codes::read_u32(r, 10)?);
        let end = start + u64::from(codes::read_u32(r, 6)?) + 1;
        if end > total.div_ceil(BLOCK as u64) {
            return Err(PacketError::Malformed("a part lies outside its blob"));
        }
        Ok(Self { transfer, content, total: total as usize, blocks: start as usize..end as usize })
    }
}
