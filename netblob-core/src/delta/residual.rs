//! The plain code for the differences of numbers, in groups of up to four: that of `DeltaCodec` and of nested values.
//!
//! Its bits are under "Residuals" in docs/wire-format-deltas.md.
//!
//! The components of a vector are often of unlike sizes (a body on the ground, a turn about one
//! axis), so wide groups give each its own length. Narrow ones would lose by that.

use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, bits_for, low_bits, unzigzag, zigzag};

/// The most numbers that share a width.
pub(super) const GROUP: usize = 4;
/// The greatest width at which all differences of a group take the same number of bits.
const NARROW: u32 = 4;
/// Widths below this take 3 bits: a good prediction leaves nothing else.
const SHORT_WIDTHS: u32 = 3;
/// Widths below this take 5 bits.
const PLAIN_WIDTHS: u32 = 22;

/// Writes `differences`, each of which is a signed number of at most `bits` bits.
#[inline]
pub(super) fn write(w: &mut BitWriter<'_>, differences: &[i64], bits: u32) {
    differences.chunks(GROUP).for_each(|group| write_group(w, group, bits));
}

/// Reads what [`write`] wrote.
#[inline]
pub(super) fn read(r: &mut BitReader<'_>, differences: &mut [i64], bits: u32) -> Result<(), DecodeError> {
    differences.chunks_mut(GROUP).try_for_each(|group| read_group(r, group, bits))
}

fn write_group(w: &mut BitWriter<'_>, differences: &[i64], bits: u32) {
    let all = differences.iter().fold(0, |all, &d| all | zigzag(d));
    let width = bits_for(all);
    write_width(w, width, bits);
    if is_packed(width, differences.len()) {
        return write_packed(w, differences, width);
    }
    let is_largest = |&d: &i64| bits_for(zigzag(d)) == width;
    let largest = differences.iter().position(is_largest).unwrap_or(0);
    write_choice(w, largest, differences.len());
    for (index, &difference) in differences.iter().enumerate() {
        let value = zigzag(difference);
        let length = bits_for(value);
        if index != largest {
            let longest = width - u32::from(index < largest);
            write_rice(w, if length == 0 { 0 } else { 1 + longest - length });
        }
        // The top bit is known from the length.
        w.write_bits(value, length.saturating_sub(1));
    }
}

fn read_group(r: &mut BitReader<'_>, differences: &mut [i64], bits: u32) -> Result<(), DecodeError> {
    let width = read_width(r, bits)?;
    if is_packed(width, differences.len()) {
        return read_packed(r, differences, width);
    }
    let largest = read_choice(r, differences.len())?;
    for (index, difference) in differences.iter_mut().enumerate() {
        let mut length = width;
        if index != largest {
            let longest = width - u32::from(index < largest);
            length = match read_rice(r, longest)? {
                0 => 0,
                drop => 1 + longest - drop,
            };
        }
        *difference = match length.checked_sub(1) {
            Some(low) => unzigzag(1 << low | r.read_bits(low)?),
            None => 0,
        };
    }
    Ok(())
}

/// Whether all differences of a group take its width.
#[inline(always)]
pub(super) fn is_packed(width: u32, lanes: usize) -> bool {
    width <= NARROW && lanes > 1
}

#[inline(always)]
pub(super) fn write_packed(w: &mut BitWriter<'_>, differences: &[i64], width: u32) {
    let packed = differences.iter().rfold(0, |packed, &d| packed << width | zigzag(d));
    w.write_bits(packed, width * differences.len() as u32);
}

#[inline(always)]
pub(super) fn read_packed(r: &mut BitReader<'_>, differences: &mut [i64], width: u32) -> Result<(), DecodeError> {
    let mut packed = r.read_bits(width * differences.len() as u32)?;
    for difference in differences {
        *difference = unzigzag(packed & low_bits(width));
        packed >>= width;
    }
    Ok(())
}

/// `difference` modulo 2^`bits`, as the signed number nearest zero. `bits` is 1 to 64.
#[inline]
pub(super) fn wrap(difference: u64, bits: u32) -> i64 {
    (difference << (64 - bits)) as i64 >> (64 - bits)
}

fn write_width(w: &mut BitWriter<'_>, width: u32, bits: u32) {
    let Some(long) = width.min(PLAIN_WIDTHS).checked_sub(SHORT_WIDTHS) else {
        return w.write_bits(width.into(), 3);
    };
    w.write_bits(((SHORT_WIDTHS + long / 4) | (long % 4) << 3).into(), 5);
    if let Some(excess) = width.checked_sub(PLAIN_WIDTHS) {
        w.write_bits(excess.into(), excess_bits(bits));
    }
}

fn read_width(r: &mut BitReader<'_>, bits: u32) -> Result<u32, DecodeError> {
    let mut width = r.read_bits(3)? as u32;
    if let Some(fours) = width.checked_sub(SHORT_WIDTHS) {
        width = SHORT_WIDTHS + fours * 4 + r.read_bits(2)? as u32;
    }
    if width == PLAIN_WIDTHS {
        width += r.read_bits(excess_bits(bits))? as u32;
    }
    if width > bits {
        return Err(DecodeErrorKind::OutOfRange.into());
    }
    Ok(width)
}

fn excess_bits(bits: u32) -> u32 {
    bits_for(bits.saturating_sub(PLAIN_WIDTHS).into())
}

/// One of `count` choices, in unary without the last one's stop bit.
fn write_choice(w: &mut BitWriter<'_>, choice: usize, count: usize) {
    w.write_bits((1 << choice) - 1, (choice + 1).min(count - 1) as u32);
}

fn read_choice(r: &mut BitReader<'_>, count: usize) -> Result<usize, DecodeError> {
    let mut choice = 0;
    while choice + 1 < count && r.read_bool()? {
        choice += 1;
    }
    Ok(choice)
}

/// A Rice code: the value's two low bits, then its fours in unary.
fn write_rice(w: &mut BitWriter<'_>, value: u32) {
    let fours = value / 4;
    w.write_bits(u64::from(value % 4) | ((1 << fours) - 1) << 2, fours + 3);
}

fn read_rice(r: &mut BitReader<'_>, max: u32) -> Result<u32, DecodeError> {
    let mut value = r.read_bits(2)? as u32;
    while value <= max {
        if !r.read_bool()? {
            return Ok(value);
        }
        value += 4;
    }
    Err(DecodeErrorKind::OutOfRange.into())
}
