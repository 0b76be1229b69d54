//! Which fields an update holds.
//!
//! Its bits are under "The mask" in docs/wire-format-deltas.md.

use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::{FieldMask, FieldSet};
use crate::stream::{BitReader, BitWriter, bits_for};

/// With this few fields, a list would save less than its flag costs.
const BITMAP_ONLY: usize = 6;

/// Some of a type's fields, and how many it has in all.
#[derive(Clone, Copy)]
pub(super) struct Mask<'a> {
    set: &'a FieldMask,
    fields: usize,
}

impl<'a> Mask<'a> {
    #[inline]
    pub(super) fn new(set: &'a FieldMask, fields: usize) -> Self {
        Self { set, fields }
    }

    #[inline]
    pub(super) fn contains(self, handle: usize) -> bool {
        self.set.contains(handle)
    }

    /// The handles that are set, in rising order.
    #[inline]
    pub(super) fn handles(self) -> impl Iterator<Item = usize> {
        self.set.handles()
    }

    /// The whole mask, unless it has a field beyond the first 64.
    #[inline]
    pub(super) fn as_word(self) -> Option<u64> {
        (1..self.fields.div_ceil(64)).all(|index| self.set.word(index) == 0).then_some(self.set.word(0))
    }

    /// About the bits that [`Mask::write`] takes.
    pub(super) fn bit_len(self) -> usize {
        let fields = self.fields;
        if fields > BITMAP_ONLY { 1 + fields.min(self.list_bits()) } else { fields }
    }

    #[inline]
    fn list_bits(self) -> usize {
        self.handles().count() * (bits_for(self.fields as u64) as usize + 1)
    }

    #[inline]
    pub(super) fn write(self, w: &mut BitWriter<'_>) {
        let fields = self.fields;
        if fields > BITMAP_ONLY {
            if self.list_bits() < fields {
                return self.write_list(w, bits_for(fields as u64));
            }
            w.write_bool(false);
        }
        for index in 0..fields.div_ceil(64) {
            w.write_bits(self.set.word(index), (fields - index * 64).min(64) as u32);
        }
    }

    fn write_list(self, w: &mut BitWriter<'_>, handle_bits: u32) {
        if self.handles().next().is_none() {
            return w.write_bits((self.fields as u64) << 1 | 1, handle_bits + 1);
        }
        for handle in self.handles() {
            w.write_bits((handle as u64) << 1 | 1, handle_bits + 1);
        }
        w.write_bool(false);
    }
}

/// Replaces `mask` with the one that [`Mask::write`] wrote.
#[inline]
pub(super) fn read(r: &mut BitReader<'_>, fields: usize, mask: &mut FieldMask) -> Result<(), DecodeError> {
    mask.clear();
    if fields > BITMAP_ONLY && r.read_bool()? {
        return read_list(r, fields, mask);
    }
    for index in 0..fields.div_ceil(64) {
        *mask.word_mut(index) = r.read_bits((fields - index * 64).min(64) as u32)?;
    }
    Ok(())
}

fn read_list(r: &mut BitReader<'_>, fields: usize, mask: &mut FieldMask) -> Result<(), DecodeError> {
    let mut least = 0;
    loop {
        let handle = r.read_bits(bits_for(fields as u64))? as usize;
        if handle == fields && least == 0 {
            return Ok(());
        }
        if !(least..fields).contains(&handle) {
            return Err(DecodeErrorKind::OutOfRange.into());
        }
        mask.set(handle, true);
        least = handle + 1;
        if !r.read_bool()? {
            return Ok(());
        }
    }
}
