//! Bits that are encoded once and then shared by every recipient and every resend.

use std::num::NonZeroUsize;
use std::sync::Arc;

use netblob_core::internal::{Code, Export, Scratch};
use netblob_core::{BitReader, BitWriter, NetRef, ObjectId, RawBits};

use super::codes::Parsed;
use crate::error::PacketError;

pub(crate) const INLINE_BYTES: usize = 40;

/// What a reference counts for, and a name beside its text: the most that either takes on the wire.
pub(crate) const EXPORT_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub(crate) enum Payload {
    /// Copying a few words is cheaper than an allocation and its reference count.
    Inline(Inline),
    Shared(Arc<Shared>),
}

/// Whole words only, one of which also tells the variant. Smaller parts would stall the processor at every move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inline {
    /// Zero after the last bit.
    words: [[u8; 8]; INLINE_BYTES / 8],
    bit_len_and_one: NonZeroUsize,
}

impl Inline {
    const fn new(words: [[u8; 8]; INLINE_BYTES / 8], bit_len: usize) -> Self {
        Self { words, bit_len_and_one: NonZeroUsize::MIN.saturating_add(bit_len) }
    }

    /// The bytes must be few enough.
    #[inline(always)]
    pub(crate) fn copy_of(bytes: &[u8], bit_len: usize) -> Self {
        let mut words = [[0; 8]; _];
        words.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
        Self::new(words, bit_len)
    }

    #[inline(always)]
    pub(crate) fn bit_len(&self) -> usize {
        self.bit_len_and_one.get() - 1
    }

    /// The bits must be there, and be few enough.
    #[inline(always)]
    pub(crate) fn read(r: &mut BitReader<'_>, bit_len: usize) -> Self {
        Self::new(r.read_padded(bit_len), bit_len)
    }

    /// Its bits, if they are few enough for a whole code.
    #[inline(always)]
    pub(crate) fn code(&self) -> Code {
        Code::new(u64::from_le_bytes(self.words[0]), self.bit_len() as u32)
    }

    #[inline(always)]
    pub(crate) fn write(&self, w: &mut BitWriter<'_>) {
        w.write_padded(&self.words, self.bit_len());
    }
}

#[derive(Debug)]
pub(crate) struct Shared {
    bits: RawBits,
    exports: Vec<Export>,
    size: usize,
}

impl Payload {
    pub(crate) const EMPTY: Self = Self::Inline(Inline::new([[0; 8]; _], 0));

    pub(crate) fn shared(bits: RawBits, exports: Vec<Export>) -> Self {
        let text = |export: &Export| match export {
            Export::Name(name) => name.as_str().len(),
            Export::Ref(_) => 0,
        };
        let size = bits.bit_len().div_ceil(8) + exports.iter().map(|e| EXPORT_BYTES + text(e)).sum::<usize>();
        Self::Shared(Arc::new(Shared { bits, exports, size }))
    }

    #[inline(always)]
    pub(crate) fn from_scratch(scratch: &Scratch) -> Self {
        let (source, bit_len) = (scratch.bytes(), scratch.bit_len());
        if source.len() > INLINE_BYTES || !scratch.exports().is_empty() {
            return Self::shared(RawBits::from_parts(source.to_vec(), bit_len), scratch.exports().to_vec());
        }
        Self::Inline(Inline::copy_of(source, bit_len))
    }

    /// What `write` writes, which must be short enough.
    #[inline(always)]
    pub(crate) fn inline(write: impl FnOnce(&mut BitWriter<'_>)) -> Self {
        let mut words = [[0; 8]; _];
        let mut w = BitWriter::new(words.as_flattened_mut());
        write(&mut w);
        debug_assert!(w.fits());
        let bit_len = w.bit_len();
        Self::Inline(Inline::new(words, bit_len))
    }

    #[inline(always)]
    pub(crate) fn read(r: &mut BitReader<'_>, bit_len: u64, exports: Vec<Export>) -> Parsed<Self> {
        if bit_len > r.remaining() as u64 {
            return Err(PacketError::Malformed("a blob is cut short"));
        }
        let bit_len = bit_len as usize;
        let len = bit_len.div_ceil(8);
        if len <= INLINE_BYTES && exports.is_empty() {
            return Ok(Self::Inline(Inline::read(r, bit_len)));
        }
        let mut bytes = vec![0; len];
        r.read_bit_run(&mut bytes, bit_len)?;
        Ok(Self::shared(RawBits::from_parts(bytes, bit_len), exports))
    }

    #[inline(always)]
    pub(crate) fn write(&self, w: &mut BitWriter<'_>) {
        match self {
            Self::Inline(inline) => inline.write(w),
            Self::Shared(shared) => w.write_bit_run(shared.bits.as_bytes(), shared.bits.bit_len()),
        }
    }

    #[inline]
    pub(crate) fn bit_len(&self) -> usize {
        match self {
            Self::Inline(inline) => inline.bit_len(),
            Self::Shared(shared) => shared.bits.bit_len(),
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Inline(inline) => &inline.words.as_flattened()[..inline.bit_len().div_ceil(8)],
            Self::Shared(shared) => shared.bits.as_bytes(),
        }
    }

    /// The bytes, maybe with zeros after them, which let a reader load whole words up to the last bit.
    #[inline]
    pub(crate) fn padded_bytes(&self) -> &[u8] {
        match self {
            Self::Inline(inline) => inline.words.as_flattened(),
            Self::Shared(shared) => shared.bits.as_bytes(),
        }
    }

    #[inline]
    pub(crate) fn exports(&self) -> &[Export] {
        match self {
            Self::Inline(_) => &[],
            Self::Shared(shared) => &shared.exports,
        }
    }

    /// The size that thresholds, limits and credit go by. Both ends compute the same one.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Inline(inline) => inline.bit_len().div_ceil(8),
            Self::Shared(shared) => shared.size,
        }
    }

    pub(crate) fn to_raw(&self) -> RawBits {
        match self {
            Self::Inline(_) => RawBits::from_parts(self.bytes().to_vec(), self.bit_len()),
            Self::Shared(shared) => shared.bits.clone(),
        }
    }

    /// The same bits, with the references that are not `visible` withheld.
    #[inline]
    pub(crate) fn withhold(&self, mut visible: impl FnMut(ObjectId) -> bool) -> Self {
        let mut hidden = |export: &Export| matches!(export, Export::Ref(to) if to.id().is_some_and(|id| !visible(id)));
        if !self.exports().iter().any(&mut hidden) {
            return self.clone();
        }
        let shown = |export: &Export| if hidden(export) { Export::Ref(NetRef::default()) } else { export.clone() };
        Self::shared(self.to_raw(), self.exports().iter().map(shown).collect())
    }
}
