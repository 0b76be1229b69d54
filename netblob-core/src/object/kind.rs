//! How a field is held in a [`State`](super::State), and how its words are written in full.

use crate::error::DecodeError;
use crate::quantize::{Number, Rotation};
use crate::stream::{BitReader, BitWriter, low_bits};

/// Validates one encoded value, and moves past it.
pub type Skip = fn(&mut BitReader<'_>) -> Result<(), DecodeError>;

/// The most words that one field takes. Longer arrays are lists.
pub const MAX_LANES: usize = 16;

/// How a field is held in a state.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A number or a vector of them, in a word each.
    Numbers {
        /// From 1 to [`MAX_LANES`].
        lanes: usize,
        /// What each word means.
        number: Number,
    },
    /// A rotation's code, in one word.
    Rotation(Rotation),
    /// An encoding of at most 56 bits without exports, in one word, with a one above its last bit.
    Word(Skip),
    /// Any other single value, as one shared item.
    Value(Skip),
    /// A sequence, as one shared item per element.
    List {
        /// Zero, except for arrays.
        min_len: usize,
        /// The most elements.
        max_len: usize,
        /// Passes one element.
        element: Skip,
    },
    /// A map or a set, as two shared items per entry.
    Map {
        /// The most entries.
        max_len: usize,
        /// Passes one key.
        key: Skip,
        /// Passes one value, which for a set is no bits.
        value: Skip,
    },
}

impl Kind {
    /// The words that the field takes; none if it is shared.
    #[inline(always)]
    pub const fn words(&self) -> usize {
        match self {
            Self::Numbers { lanes, .. } => *lanes,
            Self::Rotation(_) | Self::Word(_) => 1,
            Self::Value(_) | Self::List { .. } | Self::Map { .. } => 0,
        }
    }
}

/// Writes the encoding that a [`Kind::Word`] holds.
#[inline]
pub fn write_word(word: u64, writer: &mut BitWriter<'_>) {
    writer.write_bits(word, (word | 1).ilog2());
}

/// Reads and validates a [`Kind::Word`].
#[inline]
pub fn read_word(skip: Skip, reader: &mut BitReader<'_>) -> Result<u64, DecodeError> {
    let (bits, start) = (reader.peek(), reader.position());
    skip(reader)?;
    let len = (reader.position() - start) as u32;
    Ok(bits & low_bits(len) | 1 << len)
}

/// Why a field of the kind `rate` cannot be the change per second of one of the kind `value`.
pub const fn rate_problem(value: Kind, rate: Kind) -> Option<&'static str> {
    use Number::{Angle, Fixed, Float, Step};
    let wanted = match value {
        Kind::Numbers { lanes, number: Fixed { .. } | Step { .. } | Angle { .. } | Float { .. } } => lanes,
        Kind::Rotation(_) => 3,
        _ => return Some("only a float, a vector of floats or a `rotation` can have a `rate`"),
    };
    match rate {
        Kind::Numbers { lanes, number: Fixed { .. } | Step { .. } | Float { .. } } if lanes == wanted => None,
        _ => Some("`rate` must name a field of as many floats as this one, or of three for a `rotation`"),
    }
}
