//! What the code of a number means, and how it is written in full.

use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, bits_for, low_bits, unzigzag, zigzag};

/// What the word of a number means. Signed words are in two's complement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A code from 0 to `max`, for the integer `min + code`. Also a bool, or a lane of a normal.
    Integer {
        /// The integer of code 0.
        min: i128,
        /// The greatest code.
        max: u64,
    },
    /// The integer itself, of a type with this many bits.
    Varint {
        /// The width of the type.
        bits: u32,
        /// Whether the type is signed.
        signed: bool,
    },
    /// A code from 0 to `max`, for the float `(code - zero) * step`.
    Fixed {
        /// The greatest code.
        max: u64,
        /// The distance between codes.
        step: f64,
        /// Where 0.0 lies among the codes: whole if it is on the grid, and maybe outside it.
        zero: f64,
    },
    /// A signed code from `-max` to `max`, for the float `code * step`.
    Step {
        /// The greatest code, under 2^47.
        max: u64,
        /// The distance between codes.
        step: f64,
    },
    /// A code that wraps at `2^bits`, which is one turn.
    Angle {
        /// The width of the code.
        bits: u32,
    },
    /// The bits of an exact float.
    Float {
        /// 32 or 64.
        bits: u32,
    },
}

/// The bits that give the width shared by a vector of [`Number::Step`] codes.
pub(crate) const STEP_WIDTH_BITS: u32 = 6;

impl Number {
    /// Whether `word` stands for a value.
    #[inline]
    pub fn is_valid(self, word: u64) -> bool {
        match self {
            Self::Integer { max, .. } | Self::Fixed { max, .. } => word <= max,
            Self::Step { max, .. } => (word as i64).unsigned_abs() <= max,
            Self::Varint { bits, signed: true } => zigzag(word as i64) <= low_bits(bits),
            Self::Varint { bits, .. } | Self::Angle { bits } | Self::Float { bits } => word <= low_bits(bits),
        }
    }

    /// The width of a code, if it is fixed.
    #[inline]
    pub const fn fixed_bits(self) -> Option<u32> {
        match self {
            Self::Integer { max, .. } | Self::Fixed { max, .. } => Some(bits_for(max)),
            Self::Angle { bits } | Self::Float { bits } => Some(bits),
            Self::Varint { .. } | Self::Step { .. } => None,
        }
    }

    /// Writes a vector of valid words in full.
    #[inline]
    pub fn write(self, words: &[u64], writer: &mut BitWriter<'_>) {
        if let Some(bits) = self.fixed_bits() {
            words.iter().for_each(|&word| writer.write_bits(word, bits));
        } else if let Self::Varint { signed, .. } = self {
            for &word in words {
                writer.write_varint(if signed { zigzag(word as i64) } else { word });
            }
        } else {
            let width = bits_for(words.iter().fold(0, |all, &word| all | zigzag(word as i64)));
            writer.write_bits(width.into(), STEP_WIDTH_BITS);
            words.iter().for_each(|&word| writer.write_bits(zigzag(word as i64), width));
        }
    }

    /// Reads and validates what [`write`](Self::write) wrote.
    #[inline]
    pub fn read(self, words: &mut [u64], reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let width = match self {
            Self::Step { .. } => reader.read_bits(STEP_WIDTH_BITS)? as u32,
            _ => self.fixed_bits().unwrap_or(0),
        };
        for word in words {
            *word = match self {
                Self::Step { .. } => unzigzag(reader.read_bits(width)?) as u64,
                Self::Varint { signed: true, .. } => unzigzag(reader.read_varint()?) as u64,
                Self::Varint { signed: false, .. } => reader.read_varint()?,
                _ => reader.read_bits(width)?,
            };
            if !self.is_valid(*word) {
                return Err(DecodeErrorKind::OutOfRange.into());
            }
        }
        Ok(())
    }
}
