//! Short strings of bits that are joined in a register and written at once.

use super::{BitReader, BitWriter, CHUNK};

/// A string of bits, lowest first. One too long to be [whole](Self::is_whole) knows only its length.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    bits: u64,
    len: u32,
}

impl Code {
    /// No bits.
    pub const EMPTY: Self = Self::new(0, 0);

    /// A single set bit.
    pub const ONE: Self = Self::new(1, 1);

    /// `bits` must be zero above the lowest `len`.
    #[inline(always)]
    pub const fn new(bits: u64, len: u32) -> Self {
        Self { bits, len }
    }

    /// The exp-Golomb code of a `value` under 2^63, with an `order` under 63.
    #[inline(always)]
    pub const fn golomb(value: u64, order: u32) -> Self {
        let biased = value + (1 << order);
        let width = (biased | 1).ilog2();
        let zeros = width - order;
        Self::new(((biased ^ 1 << width) << 1 | 1) << zeros, zeros + 1 + width)
    }

    /// These bits, followed by those of `next`.
    #[inline(always)]
    pub const fn then(self, next: Self) -> Self {
        Self::new(self.bits | next.bits.wrapping_shl(self.len), self.len + next.len)
    }

    /// The number of bits.
    #[inline(always)]
    pub fn bit_len(self) -> usize {
        self.len as usize
    }

    /// Whether it can be written.
    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.len <= CHUNK
    }

    /// Appends a whole code to `w`.
    #[inline(always)]
    pub fn write(self, w: &mut BitWriter<'_>) {
        debug_assert!(self.is_whole());
        w.put(self.bits, self.len);
    }

    /// Passes a whole code if it comes next in `r`.
    #[inline(always)]
    pub fn skip(self, r: &mut BitReader<'_>) -> bool {
        (r.peek() ^ self.bits).trailing_zeros() >= self.len && r.skip_bits(self.len as usize).is_ok()
    }
}
