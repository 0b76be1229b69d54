//! Bounds on an encoding's length that are known at compile time.

use crate::stream::bits_for;

/// The least and the most bits of an encoding.
///
/// It never looks inside a box or a collection, so a recursive type has one too.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub(crate) min: u64,
    /// `u64::MAX` if it is not known, and for anything with exports.
    pub(crate) max: u64,
}

impl Size {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self::at_least(0);

    pub(crate) const fn exactly(bits: u32) -> Self {
        Self::between(bits, bits)
    }

    pub(crate) const fn between(min: u32, max: u32) -> Self {
        Self { min: min as u64, max: max as u64 }
    }

    pub(crate) const fn at_least(min: u32) -> Self {
        Self { min: min as u64, max: u64::MAX }
    }

    pub(crate) const fn times(self, count: usize) -> Self {
        let count = count as u64;
        Self { min: self.min.saturating_mul(count), max: self.max.saturating_mul(count) }
    }

    #[inline(always)]
    pub(crate) const fn is_fixed(self) -> bool {
        self.min == self.max
    }

    /// Whether the most bits are known. Such a value has no exports, and allocates nothing.
    pub(crate) const fn is_bounded(self) -> bool {
        self.max < u64::MAX
    }

    /// For a small value: how many bytes hold every load or store of it, wherever in a byte it starts. Coding it
    /// in a slice of this constant length needs no bounds checks.
    pub(crate) const fn window(self) -> Option<usize> {
        if self.max <= 1024 { Some((self.max as usize).div_ceil(8) + 8) } else { None }
    }

    /// For a small value: its fewest and its most bytes.
    pub(crate) const fn lengths(self) -> Option<(usize, usize)> {
        match self.window() {
            Some(_) => Some(((self.min as usize).div_ceil(8), (self.max as usize).div_ceil(8))),
            None => None,
        }
    }

    /// The tag of one of this many variants, which are not none.
    pub(super) const fn tag(variants: usize) -> Self {
        Self::exactly(bits_for(variants as u64 - 1))
    }

    /// This, followed by `next`.
    pub(super) const fn then(self, next: Self) -> Self {
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max) }
    }

    /// Either this or `other`.
    pub(super) const fn or(self, other: Self) -> Self {
        let min = if other.min < self.min { other.min } else { self.min };
        Self { min, max: if other.max > self.max { other.max } else { self.max } }
    }
}
