//! Which fields an update holds.
//!
//! Its bits are under "The mask" in docs/wire-format-deltas.md.

use bitvec::{field::BitField, slice::BitSlice, vec::BitVec};

use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::MASK_WORD;
use crate::stream::{BitReader, BitWriter, bits_for};

/// With this few fields, a list would save less than its flag costs.
const BITMAP_ONLY: usize = 6;

/// A mask of exactly one bit per field, read a word at a time.
#[derive(Clone, Copy)]
pub(super) struct Mask<'a> {
    /// Most types have no more fields than this holds, and then bitvec is called only once.
    first: u64,
    bits: &'a BitSlice,
}

impl<'a> Mask<'a> {
    #[inline]
    pub(super) fn new(bits: &'a BitSlice, fields: usize) -> Self {
        let bits = &bits[..fields];
        let first = if fields == 0 { 0 } else { load(bits, 0) };
        Self { first, bits }
    }

    #[inline]
    pub(super) fn contains(self, handle: usize) -> bool {
        self.word(handle / 64) >> (handle % 64) & 1 != 0
    }

    /// The handles that are set, in rising order.
    #[inline]
    pub(super) fn handles(self) -> impl Iterator<Item = usize> {
        let (mut index, mut word) = (0, self.first);
        core::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = (index * 64 < self.bits.len()).then(|| self.word(index))?;
            }
            let handle = index * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(handle)
        })
    }

    #[inline]
    fn word(self, index: usize) -> u64 {
        if index == 0 { self.first } else { load(self.bits, index) }
    }

    /// The whole mask, unless it has a field beyond the first 64.
    #[inline]
    pub(super) fn as_word(self) -> Option<u64> {
        (1..self.bits.len().div_ceil(64)).all(|index| self.word(index) == 0).then_some(self.first)
    }

    /// About the bits that [`Mask::write`] takes.
    pub(super) fn bit_len(self) -> usize {
        let fields = self.bits.len();
        if fields > BITMAP_ONLY { 1 + fields.min(self.list_bits()) } else { fields }
    }

    #[inline]
    fn list_bits(self) -> usize {
        self.handles().count() * (bits_for(self.bits.len() as u64) as usize + 1)
    }

    #[inline]
    pub(super) fn write(self, w: &mut BitWriter<'_>) {
        let fields = self.bits.len();
        if fields > BITMAP_ONLY {
            if self.list_bits() < fields {
                return self.write_list(w, bits_for(fields as u64));
            }
            w.write_bool(false);
        }
        for index in 0..fields.div_ceil(64) {
            w.write_bits(self.word(index), (fields - index * 64).min(64) as u32);
        }
    }

    fn write_list(self, w: &mut BitWriter<'_>, handle_bits: u32) {
        if self.handles().next().is_none() {
            return w.write_bits((self.bits.len() as u64) << 1 | 1, handle_bits + 1);
        }
        for handle in self.handles() {
            w.write_bits((handle as u64) << 1 | 1, handle_bits + 1);
        }
        w.write_bool(false);
    }
}

#[inline]
fn load(bits: &BitSlice, index: usize) -> u64 {
    bits[index * 64..bits.len().min(index * 64 + 64)].load_le()
}

#[inline]
fn words_of(mask: &mut BitVec, fields: usize) -> &mut [usize] {
    if mask.len() != fields {
        mask.resize(fields, false);
    }
    mask.force_align();
    mask.as_raw_mut_slice()
}

/// Replaces `mask` with one that has these of the first 64 fields, and no others.
#[inline]
pub(super) fn set_to_word(mut first: u64, fields: usize, mask: &mut BitVec) {
    for word in words_of(mask, fields) {
        *word = first as usize;
        first = first.unbounded_shr(MASK_WORD as u32);
    }
}

/// Replaces `mask` with the one that [`Mask::write`] wrote.
pub(super) fn read(r: &mut BitReader<'_>, fields: usize, mask: &mut BitVec) -> Result<(), DecodeError> {
    let words = words_of(mask, fields);
    if fields > BITMAP_ONLY && r.read_bool()? {
        words.fill(0);
        return read_list(r, fields, words);
    }
    for (index, word) in words.iter_mut().enumerate() {
        *word = r.read_bits((fields - index * MASK_WORD).min(MASK_WORD) as u32)? as usize;
    }
    Ok(())
}

fn read_list(r: &mut BitReader<'_>, fields: usize, words: &mut [usize]) -> Result<(), DecodeError> {
    let mut least = 0;
    loop {
        let handle = r.read_bits(bits_for(fields as u64))? as usize;
        if handle == fields && least == 0 {
            return Ok(());
        }
        if !(least..fields).contains(&handle) {
            return Err(DecodeErrorKind::OutOfRange.into());
        }
        words[handle / MASK_WORD] |= 1 << (handle % MASK_WORD);
        least = handle + 1;
        if !r.read_bool()? {
            return Ok(());
        }
    }
}
