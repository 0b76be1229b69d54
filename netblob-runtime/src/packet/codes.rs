//! Small codes that every section of a packet uses.

use netblob_core::internal::Code;
use netblob_core::{BitReader, BitWriter, ObjectId};

use crate::error::PacketError;

pub(crate) type Parsed<T> = Result<T, PacketError>;

/// The order of the code for a length in bits.
pub(crate) const LENGTH_ORDER: u32 = 7;

/// Reads an exp-Golomb number, and refuses it as `what` if it is over `max`.
#[inline]
pub(crate) fn read_at_most(r: &mut BitReader<'_>, order: u32, max: u64, what: &'static str) -> Parsed<u64> {
    let value = r.read_golomb(order)?;
    if value > max { Err(PacketError::Malformed(what)) } else { Ok(value) }
}

pub(crate) fn read_u32(r: &mut BitReader<'_>, order: u32) -> Parsed<u32> {
    Ok(read_at_most(r, order, u32::MAX.into(), "a number is too large")? as u32)
}

/// Writes the low `bits` of a counter.
#[inline]
pub(crate) fn write_low(w: &mut BitWriter<'_>, counter: u64, bits: u32) {
    w.write_bits(counter & ((1 << bits) - 1), bits);
}

/// Reads the low `bits` of a counter, as the first number from `floor` up that ends in them.
#[inline]
pub(crate) fn read_from(r: &mut BitReader<'_>, floor: u64, bits: u32) -> Parsed<u64> {
    Ok(floor + (r.read_bits(bits)?.wrapping_sub(floor) & ((1 << bits) - 1)))
}

/// Reads the low `bits` of a counter, as the number nearest to `expected` that ends in them.
#[inline]
pub(crate) fn read_near(r: &mut BitReader<'_>, expected: u64, bits: u32) -> Parsed<u64> {
    read_from(r, expected.saturating_sub(1 << (bits - 1)), bits)
}

/// Writes one of `count` choices in the fewest bits, which is none for a single choice.
#[inline]
pub(crate) fn write_choice(w: &mut BitWriter<'_>, index: usize, count: usize) {
    w.write_bits(index as u64, choice_bits(count));
}

#[inline]
pub(crate) fn read_choice(r: &mut BitReader<'_>, count: usize, what: &'static str) -> Parsed<usize> {
    let index = r.read_bits(choice_bits(count))? as usize;
    if index < count { Ok(index) } else { Err(PacketError::Malformed(what)) }
}

#[inline]
fn choice_bits(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

/// Writes a presence bit, then the value if there is one.
#[inline]
pub(crate) fn write_option<T>(w: &mut BitWriter<'_>, value: Option<T>, write: impl FnOnce(&mut BitWriter<'_>, T)) {
    w.write_bool(value.is_some());
    if let Some(value) = value {
        write(w, value);
    }
}

#[inline]
pub(crate) fn read_option<T>(
    r: &mut BitReader<'_>,
    read: impl FnOnce(&mut BitReader<'_>) -> Parsed<T>,
) -> Parsed<Option<T>> {
    if r.read_bool()? { read(r).map(Some) } else { Ok(None) }
}

pub(crate) fn write_id(w: &mut BitWriter<'_>, id: ObjectId) {
    w.write_golomb(id.index().into(), 8);
    w.write_golomb(id.generation().into(), 0);
}

#[inline]
pub(crate) fn id_code(id: ObjectId) -> Code {
    Code::golomb(id.index().into(), 8).then(Code::golomb(id.generation().into(), 0))
}

pub(crate) fn read_id(r: &mut BitReader<'_>) -> Parsed<ObjectId> {
    Ok(ObjectId::from_parts(read_u32(r, 8)?, read_u32(r, 0)?))
}

/// Writes text of at most 255 bytes.
pub(crate) fn write_text(w: &mut BitWriter<'_>, text: &str) {
    w.write_bits(text.len() as u64, 8);
    w.write_bytes(text.as_bytes());
}

pub(crate) fn read_text<'b>(r: &mut BitReader<'_>, buffer: &'b mut [u8; 255]) -> Parsed<&'b str> {
    let bytes = &mut buffer[..r.read_bits(8)? as usize];
    r.read_bytes(bytes)?;
    str::from_utf8(bytes).map_err(|_| PacketError::Malformed("a text is not UTF-8"))
}

/// Passes a length in bits, and that many bits: how a reader gets past what it does not know.
pub(crate) fn skip_counted(r: &mut BitReader<'_>) -> Parsed<usize> {
    let bits = read_u32(r, LENGTH_ORDER)? as usize;
    r.skip_bits(bits)?;
    Ok(bits)
}
