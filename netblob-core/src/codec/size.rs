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

    /// Fields, one after another.
    pub const fn fields(mut fields: &[Self]) -> Self {
        let mut sum = Self::exactly(0);
        while let [field, rest @ ..] = fields {
            sum.min = sum.min.saturating_add(field.min);
            sum.max = sum.max.saturating_add(field.max);
            fields = rest;
        }
        sum
    }

    /// A tag, then one of these.
    pub const fn variants(mut variants: &[Self]) -> Self {
        let [mut any, ..] = *variants else {
            return Self::exactly(0);
        };
        let tag = Self::exactly(bits_for(variants.len() as u64 - 1));
        while let [variant, rest @ ..] = variants {
            any.min = if variant.min < any.min { variant.min } else { any.min };
            any.max = if variant.max > any.max { variant.max } else { any.max };
            variants = rest;
        }
        Self::fields(&[tag, any])
    }
}
