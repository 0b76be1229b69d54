//! A mask that takes one bit if it has just the fields that move with the object, and few if it has some of those.

use crate::codec::DecodeResult;
use crate::delta::mask::{self, Mask};
use crate::object::FieldMask;
use crate::stream::{BitReader, BitWriter};

const SOME_MOVING: u64 = 0b10;
const ANY_FIELDS: u64 = 0b00;

#[inline]
pub(super) fn write(moving: u64, mask: Mask<'_>, w: &mut BitWriter<'_>) {
    if moving == 0 {
        return mask.write(w);
    }
    match mask.as_word() {
        Some(word) if word == moving => w.write_bool(true),
        Some(word) if word & !moving == 0 && moving.count_ones() as usize <= mask.bit_len() => {
            let chosen = each_bit(moving).enumerate().map(|(at, bit)| u64::from(word & bit != 0) << at).sum();
            w.write_bits(SOME_MOVING, 2);
            w.write_bits(chosen, moving.count_ones());
        }
        _ => {
            w.write_bits(ANY_FIELDS, 2);
            mask.write(w);
        }
    }
}

#[inline]
pub(super) fn read(moving: u64, r: &mut BitReader<'_>, fields: usize, mask: &mut FieldMask) -> DecodeResult<()> {
    let word = if moving == 0 {
        return mask::read(r, fields, mask);
    } else if r.read_bool()? {
        moving
    } else if r.read_bool()? {
        let chosen = r.read_bits(moving.count_ones())?;
        each_bit(moving).enumerate().map(|(at, bit)| bit * (chosen >> at & 1)).sum()
    } else {
        return mask::read(r, fields, mask);
    };
    mask.clear();
    *mask.word_mut(0) = word;
    Ok(())
}

/// Each set bit on its own, from the lowest.
#[inline]
fn each_bit(mut word: u64) -> impl Iterator<Item = u64> {
    core::iter::from_fn(move || {
        let lowest = word & word.wrapping_neg();
        word ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}
