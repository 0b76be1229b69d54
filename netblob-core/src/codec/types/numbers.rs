//! What integers and floats share: each is one code, described by a [`Number`].

use crate::codec::Size;
use crate::error::DecodeErrorKind;
use crate::quantize::{Number, STEP_WIDTH_BITS};
use crate::schema::Summary;
use crate::stream::{Decoder, Encoder, Failure, bits_for, low_bits, varint_bits};

/// The width of a step's greatest code, zigzagged.
const fn step_bits(max: u64) -> u32 {
    bits_for(2 * max)
}

pub(super) const fn size(number: Number) -> Size {
    match (number, number.fixed_bits()) {
        (_, Some(bits)) => Size::exactly(bits),
        (Number::Varint { bits, .. }, _) => Size::between(varint_bits(0), varint_bits(low_bits(bits))),
        // The width is not counted in the least size, because the lanes of a vector share it.
        (Number::Step { max, .. }, _) => Size::between(0, STEP_WIDTH_BITS + step_bits(max)),
        _ => Size::UNKNOWN,
    }
}

/// The bits that `lanes` numbers save as a vector, by sharing one width.
pub(super) fn shared_bits(number: Number, lanes: usize) -> u64 {
    match number {
        Number::Step { .. } => u64::from(STEP_WIDTH_BITS) * lanes.saturating_sub(1) as u64,
        _ => 0,
    }
}

pub(super) fn describe(number: Number, tag: &str, parameters: &[u64]) -> Summary {
    Summary::leaf(tag, parameters, size(number).max)
}

/// Writes the codes of a number or a vector.
#[inline(always)]
pub(super) fn put<const N: usize>(number: Number, codes: [u64; N], encoder: &mut Encoder<'_, '_>) {
    match number.fixed_bits() {
        Some(bits) => {
            for code in codes {
                encoder.push(code, bits);
            }
        }
        None if N == 0 => {}
        None => number.write(&codes, encoder.writer()),
    }
}

/// Reads and validates the codes of a number or a vector.
#[inline(always)]
pub(super) fn take<E: Failure, const N: usize>(
    number: Number,
    decoder: &mut Decoder<'_, '_, E>,
) -> Result<[u64; N], E> {
    let mut codes = [0; N];
    match number.fixed_bits() {
        Some(bits) => {
            for code in &mut codes {
                *code = decoder.pull(bits)?;
                if !number.is_valid(*code) {
                    return Err(DecodeErrorKind::OutOfRange.into());
                }
            }
        }
        None if N == 0 => {}
        None => number.read(&mut codes, decoder.reader())?,
    }
    Ok(codes)
}
