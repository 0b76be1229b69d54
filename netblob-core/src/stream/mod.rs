//! Bit streams. Bits fill each byte from its lowest; the last byte is padded with zeros.

mod code;
mod reader;
mod scratch;
mod stage;
mod writer;

pub use code::Code;
pub use reader::BitReader;
pub use scratch::Scratch;
pub(crate) use stage::Unexplained;
pub use stage::{Decoder, Encoder, Failure};
pub use writer::{BitWriter, Checkpoint};

/// The most bits that one eight-byte load or store moves, wherever in a byte it starts.
pub(crate) const CHUNK: u32 = 56;

/// How deep boxes and collections may nest.
pub(crate) const MAX_DEPTH: u32 = 128;

/// The bytes that decoding `bits` bits of input may allocate.
#[inline]
pub(crate) const fn allocation_budget(bits: usize) -> usize {
    bits.saturating_mul(16).saturating_add(1 << 20)
}

/// A word with its lowest `count` bits set, for `count` up to 64.
#[inline(always)]
pub const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The fewest bits that hold every number up to `max`.
#[inline(always)]
pub const fn bits_for(max: u64) -> u32 {
    u64::BITS - max.leading_zeros()
}

/// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
#[inline(always)]
pub const fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The inverse of [`zigzag`].
#[inline(always)]
pub const fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// Up to eight bytes as a little-endian word.
#[inline]
pub(crate) fn short_word(bytes: &[u8]) -> u64 {
    // Two loads that overlap, rather than a loop.
    match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(low), Some(high), _) => {
            u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (bytes.len() - 4))
        }
        (_, _, &[a, b, c]) => u32::from_le_bytes([a, b, c, 0]).into(),
        (_, _, &[a, b]) => u16::from_le_bytes([a, b]).into(),
        _ => bytes.first().map_or(0, |&a| a.into()),
    }
}

/// The order of the exp-Golomb code that gives a varint's width.
const VARINT_ORDER: u32 = 2;

/// The length of the varint of `value`.
pub(crate) const fn varint_bits(value: u64) -> u32 {
    let width = bits_for(value);
    let prefix = 2 * (width + (1 << VARINT_ORDER)).ilog2() + 1 - VARINT_ORDER;
    prefix + width.saturating_sub(1)
}
