//! Residuals in groups of up to four: the group's width, then each lane's length and its bits under the highest.

use super::hint::Hint;
use super::tables::{ANY_LENGTH, ANY_WIDTH, ZERO};
use crate::codec::DecodeResult;
use crate::delta::residual::{GROUP, is_packed, read_packed, write_packed};
use crate::error::DecodeErrorKind;
use crate::stream::{BitReader, BitWriter, Code, bits_for, unzigzag, zigzag};

/// The bits of a width or a length that has no symbol.
const ESCAPE_BITS: u32 = 7;

#[inline]
pub(super) fn write(w: &mut BitWriter<'_>, residuals: &[i64], mut hint: Hint) {
    for group in residuals.chunks(GROUP) {
        write_group(w, group, hint);
        hint = hint.after(GROUP);
    }
}

/// Reads residuals of at most `bits` bits each.
#[inline]
pub(super) fn read(r: &mut BitReader<'_>, residuals: &mut [i64], bits: u32, mut hint: Hint) -> DecodeResult<()> {
    for group in residuals.chunks_mut(GROUP) {
        read_group(r, group, bits, hint)?;
        hint = hint.after(GROUP);
    }
    Ok(())
}

#[inline(always)]
fn write_group(w: &mut BitWriter<'_>, group: &[i64], hint: Hint) {
    let width = bits_for(group.iter().fold(0, |all, &residual| all | zigzag(residual)));
    match hint.convert(width) {
        symbol if symbol < ANY_WIDTH => hint.widths.code(symbol).write(w),
        _ => hint.widths.code(ANY_WIDTH).then(Code::new(width.into(), ESCAPE_BITS)).write(w),
    }
    if is_packed(width, group.len()) {
        return write_packed(w, group, width);
    }
    let mut has_had_widest = false;
    for (lane, &residual) in group.iter().enumerate() {
        let value = zigzag(residual);
        let length = bits_for(value);
        // Some lane has the full width, so the last has if no other did.
        if has_had_widest || lane + 1 < group.len() {
            let drops = &hint.after(lane).drops()[usize::from(has_had_widest)];
            let code = match width - length {
                _ if length == 0 => drops.code(ZERO),
                drop if drop < ZERO => drops.code(drop),
                _ => drops.code(ANY_LENGTH).then(Code::new(length.into(), ESCAPE_BITS)),
            };
            code.write(w);
        }
        has_had_widest |= length == width;
        w.write_bits(value, length.saturating_sub(1));
    }
}

#[inline(always)]
fn read_group(r: &mut BitReader<'_>, group: &mut [i64], bits: u32, hint: Hint) -> DecodeResult<()> {
    let width = match hint.widths.read(r)? {
        symbol if symbol < ANY_WIDTH => at_most(bits, hint.convert(symbol))?,
        ANY_WIDTH => at_most(bits, r.read_bits(ESCAPE_BITS)? as u32)?,
        _ => return Err(DecodeErrorKind::OutOfRange.into()),
    };
    let lanes = group.len();
    if is_packed(width, lanes) {
        return read_packed(r, group, width);
    }
    let mut has_had_widest = false;
    for (lane, residual) in group.iter_mut().enumerate() {
        let mut length = width;
        if has_had_widest || lane + 1 < lanes {
            length = match hint.after(lane).drops()[usize::from(has_had_widest)].read(r)? {
                ZERO => 0,
                ANY_LENGTH => at_most(width, r.read_bits(ESCAPE_BITS)? as u32)?,
                drop => width - at_most(width, drop)?,
            };
        }
        has_had_widest |= length == width;
        *residual = match length.checked_sub(1) {
            Some(low) => unzigzag(1 << low | r.read_bits(low)?),
            None => 0,
        };
    }
    Ok(())
}

#[inline(always)]
fn at_most(most: u32, number: u32) -> DecodeResult<u32> {
    if number <= most { Ok(number) } else { Err(DecodeErrorKind::OutOfRange.into()) }
}
