//! The codec on its own: values to bytes and back.

use alloc::vec::Vec;
use core::mem::ManuallyDrop;

use super::Wire;
use crate::error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
use crate::schema::{SchemaHash, Walk};
use crate::stream::{BitReader, BitWriter};

/// A type that can be encoded: one that derives `NetBlob`, or a number, string, collection or
/// other standard type made of such types. Use it as the bound of generic code.
#[diagnostic::on_unimplemented(
    message = "netblob cannot send `{Self}`",
    note = "add `#[derive(netblob::NetBlob)]` to each of your own types in it"
)]
pub trait NetValue: Wire {}

#[diagnostic::do_not_recommend]
impl<T: Wire> NetValue for T {}

/// Encodes `value` into a new vector.
///
/// # Errors
///
/// If an integer is outside its range, or a collection over its limit.
pub fn to_bytes<T: NetValue>(value: &T) -> Result<Vec<u8>, EncodeError> {
    // Most values fit at once; the first try measures the others.
    let mut bytes = alloc::vec![0; const { T::WIRE_SIZE.window() }.unwrap_or(256)];
    loop {
        match encode_into(value, &mut bytes) {
            Ok(len) => {
                bytes.truncate(len);
                return Ok(bytes);
            }
            Err(error) => match (error.kind(), error.type_name()) {
                (EncodeErrorKind::BufferTooSmall { needed }, None) if needed > bytes.len() => {
                    bytes.resize(needed, 0);
                }
                _ => return Err(error),
            },
        }
    }
}

/// Encodes `value` at the start of `buf`, and returns its length in bytes.
///
/// A buffer of exactly that length is enough; in a longer one, up to eight more bytes are
/// overwritten. Nothing is allocated, except to sort a hash map or set.
///
/// # Errors
///
/// As [`to_bytes`], and if `buf` is too short.
#[inline]
pub fn encode_into<T: NetValue>(value: &T, buf: &mut [u8]) -> Result<usize, EncodeError> {
    match const { T::WIRE_SIZE.window() } {
        Some(window) if buf.len() >= window => encode(value, &mut buf[..window]),
        _ => encode_out_of_line(value, buf),
    }
}

#[inline(never)]
fn encode_out_of_line<T: NetValue>(value: &T, buf: &mut [u8]) -> Result<usize, EncodeError> {
    encode(value, buf)
}

#[inline(always)]
fn encode<T: NetValue>(value: &T, buf: &mut [u8]) -> Result<usize, EncodeError> {
    let mut writer = BitWriter::new(buf);
    value.write_wire(&mut writer)?;
    writer.check_budget()?;
    writer.finish()
}

/// Decodes a value that takes all of `bytes`. They may come from anyone.
///
/// # Errors
///
/// If the bytes are too few or too many, or hold anything that the type does not allow.
#[inline]
pub fn from_bytes<T: NetValue>(bytes: &[u8]) -> Result<T, DecodeError> {
    // Past this check the length of a small value is all but a constant, which spares most of the others.
    if let Some((least, most)) = const { T::WIRE_SIZE.lengths() }
        && !(least..=most).contains(&bytes.len())
    {
        return Err(refuse::<T>(bytes));
    }
    // It has no imports to free, and without a destructor it can live in registers.
    let mut reader = ManuallyDrop::new(BitReader::new(bytes));
    let value = T::read_wire(&mut reader)?;
    let padding = reader.remaining();
    if padding >= 8 || bytes.last().is_some_and(|&last| u32::from(last) << padding > 0xFF) {
        return Err(T::locate_wire_error(DecodeErrorKind::Trailing.into()));
    }
    Ok(value)
}

/// Why `bytes`, whose length no `T` has, are not one: they hold none, or else more.
#[cold]
#[inline(never)]
fn refuse<T: NetValue>(bytes: &[u8]) -> DecodeError {
    T::skip_wire(&mut BitReader::new(bytes))
        .err()
        .unwrap_or_else(|| T::locate_wire_error(DecodeErrorKind::Trailing.into()))
}

/// Rounds every quantized float in `value` to what a receiver would get. Skipped fields stay.
pub fn quantize<T: NetValue>(value: &mut T) {
    value.round_wire();
}

/// The most bits that a `T` can take, or `None` if it is recursive or has a hand-written codec
/// without a bound.
pub fn max_bits<T: NetValue>() -> Option<u64> {
    T::describe_wire(&mut Walk::default()).max_bits
}

/// The digest of how a `T` is encoded, nested types included.
pub fn schema_hash<T: NetValue>() -> SchemaHash {
    SchemaHash::from_bits(T::describe_wire(&mut Walk::default()).hash)
}

impl BitWriter<'_> {
    /// Writes a value as [`to_bytes`] would, without padding.
    ///
    /// # Errors
    ///
    /// As [`to_bytes`]. What was written of the value is rolled back.
    #[inline]
    pub fn write<T: NetValue>(&mut self, value: &T) -> Result<(), EncodeError> {
        let start = self.checkpoint();
        value.write_wire(self).inspect_err(|_| self.rollback(start))
    }
}

impl BitReader<'_> {
    /// Reads what [`BitWriter::write`] wrote.
    ///
    /// # Errors
    ///
    /// If the bits run out, or hold anything that the type does not allow.
    #[inline]
    pub fn read<T: NetValue>(&mut self) -> Result<T, DecodeError> {
        T::read_wire(self)
    }
}
