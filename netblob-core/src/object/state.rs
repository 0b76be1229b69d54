//! The quantized state of an object, without its type.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::kind::Skip;
use crate::error::DecodeError;
use crate::export::Export;
use crate::stream::{BitReader, BitWriter, Scratch};

/// One version of an object. Its plan says where each field is.
#[derive(Debug, Default, PartialEq)]
pub struct State {
    /// The numbers, rotations and other small values.
    pub words: Vec<u64>,
    /// Everything else.
    pub shared: Vec<Shared>,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), shared: self.shared.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        self.shared.clone_from(&source.shared);
    }
}

/// The encoded items of one field, shared between the versions in which it is the same.
///
/// A single value is one item, and a list has one per element. A map has two per entry, key then
/// value, in the order of the keys' [`Encoded`]; a set is a map with empty values.
#[derive(Clone, Debug, Default, Eq)]
pub struct Shared(Option<Arc<[Encoded]>>);

impl Shared {
    /// The items; none in a blank state.
    #[inline]
    pub fn items(&self) -> &[Encoded] {
        self.0.as_deref().unwrap_or_default()
    }

    /// Visits the references and names, in order.
    pub fn for_each_export(&self, visit: impl FnMut(&Export)) {
        self.items().iter().flat_map(Encoded::exports).for_each(visit);
    }
}

impl FromIterator<Encoded> for Shared {
    fn from_iter<I: IntoIterator<Item = Encoded>>(items: I) -> Self {
        Self(Some(items.into_iter().collect()))
    }
}

impl PartialEq for Shared {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self.items(), other.items()) || self.items() == other.items()
    }
}

/// The bits and exports of one value. Cloning is cheap, and short ones need no allocation.
///
/// The order is by bit length, then by bytes, then by exports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded(Repr);

const SHORT_BYTES: usize = 14;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Repr {
    Short { bit_len: u8, bytes: [u8; SHORT_BYTES] },
    Long(Arc<Long>),
}

#[derive(Debug, PartialEq, Eq)]
struct Long {
    bit_len: usize,
    bytes: Box<[u8]>,
    exports: Box<[Export]>,
}

impl Encoded {
    /// No bits and no exports.
    pub const EMPTY: Self = Self(Repr::Short { bit_len: 0, bytes: [0; SHORT_BYTES] });

    /// Takes all that `bits` has left.
    fn new(mut bits: BitReader<'_>, exports: &[Export]) -> Self {
        const PRESENT: &str = "the length is the reader's own";
        let bit_len = bits.remaining();
        if bit_len <= SHORT_BYTES * 8 && exports.is_empty() {
            let mut bytes = [0; SHORT_BYTES];
            bits.read_bit_run(&mut bytes, bit_len).expect(PRESENT);
            return Self(Repr::Short { bit_len: bit_len as u8, bytes });
        }
        let bytes = bits.read_to_vec(bit_len).expect(PRESENT).into();
        Self(Repr::Long(Arc::new(Long { bit_len, bytes, exports: exports.into() })))
    }

    /// A copy of what `scratch` holds.
    pub fn from_scratch(scratch: &Scratch) -> Self {
        Self::new(BitReader::with_bit_len(scratch.bytes(), scratch.bit_len()), scratch.exports())
    }

    /// How this is ordered against what `scratch` holds.
    #[inline]
    pub fn compare(&self, scratch: &Scratch) -> core::cmp::Ordering {
        self.key().cmp(&(scratch.bit_len(), scratch.bytes(), scratch.exports()))
    }

    /// Validates one value by `skip`, and keeps the bits and imports that it used.
    pub fn read(reader: &mut BitReader<'_>, skip: Skip) -> Result<Self, DecodeError> {
        let (start, imported) = (reader.position(), reader.imported().len());
        skip(reader)?;
        Ok(Self::new(reader.since(start), &reader.imported()[imported..]))
    }

    /// Appends the bits, and the exports to the writer's list, which it must have if there are any.
    #[inline]
    pub fn write(&self, writer: &mut BitWriter<'_>) {
        writer.write_bit_run(self.bytes(), self.bit_len());
        match writer.exports() {
            Some(exports) => exports.extend_from_slice(self.exports()),
            None => debug_assert!(self.exports().is_empty(), "the exports would be lost"),
        }
    }

    /// A reader of the value. One without exports has its references and names in its bits.
    pub fn reader(&self) -> BitReader<'_> {
        let mut reader = BitReader::with_bit_len(self.bytes(), self.bit_len());
        if !self.exports().is_empty() {
            reader.set_imports(self.exports().to_vec());
        }
        reader
    }

    /// The number of bits.
    #[inline]
    pub fn bit_len(&self) -> usize {
        self.key().0
    }

    /// The bits, with the last byte padded by zeros.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.key().1
    }

    /// The references and names.
    #[inline]
    pub fn exports(&self) -> &[Export] {
        self.key().2
    }

    #[inline]
    fn key(&self) -> (usize, &[u8], &[Export]) {
        match &self.0 {
            Repr::Short { bit_len, bytes } => {
                let bit_len = usize::from(*bit_len);
                (bit_len, &bytes[..bit_len.div_ceil(8)], &[])
            }
            Repr::Long(long) => (long.bit_len, &long.bytes, &long.exports),
        }
    }
}

impl Ord for Encoded {
    fn cmp(&self, other: &Self) -> core::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Encoded {
    fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
