//! The length in front of a string or collection.

use super::{DecodeResult, EncodeResult, Params, Size};
use crate::error::{DecodeErrorKind, EncodeErrorKind};
use crate::quantize::Problem;
use crate::schema::Summary;
use crate::stream::{BitReader, BitWriter, bits_for, varint_bits};

/// The limit of a string or collection that declares none.
const DEFAULT_MAX_LEN: usize = 65_535;

/// A limit, and the code of the lengths under it.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub(crate) max: usize,
    /// A declared limit gives the length a fixed width; the default makes it a varint.
    bits: Option<u32>,
    pub(crate) problem: Option<Problem>,
}

impl Length {
    pub(crate) const fn fixed(max: usize) -> Self {
        Self { max, bits: Some(bits_for(max as u64)), problem: None }
    }

    pub(crate) const fn of<L: Params>() -> Self {
        Self::with_default::<L>(DEFAULT_MAX_LEN)
    }

    /// For a collection that holds no more than `capacity` items, which is then also its default limit.
    pub(crate) const fn within<L: Params>(capacity: Option<usize>) -> Self {
        let (declared, Some(capacity)) = (Self::of::<L>(), capacity) else {
            return Self::of::<L>();
        };
        match L::KEYS.max_len {
            None => Self::fixed(capacity),
            Some(_) if declared.max <= capacity || declared.problem.is_some() => declared,
            Some(_) => Self {
                problem: Some("`max_len` is more than this type can hold: lower it, or remove it to use the capacity"),
                ..Self::fixed(capacity)
            },
        }
    }

    pub(crate) const fn with_default<L: Params>(max: usize) -> Self {
        let default = Self { max, bits: None, problem: None };
        let Some(declared) = L::KEYS.max_len else {
            return default;
        };
        match declared.within(0, u32::MAX as i128) {
            Some(max) => Self::fixed(max as usize),
            None => Self { problem: Some("`max_len` must be a whole number from 0 to `u32::MAX`"), ..default },
        }
    }

    const fn width(self, len: usize) -> u32 {
        match self.bits {
            Some(bits) => bits,
            None => varint_bits(len as u64),
        }
    }

    pub(crate) const fn size(self) -> Size {
        Size::at_least(self.width(0))
    }

    /// Summarizes a length followed by that many `item`s.
    pub(crate) fn describe(self, tag: &str, item: Summary) -> Summary {
        let parameters = [self.max as u64, self.bits.is_some().into()];
        Summary::leaf(tag, &parameters, self.width(self.max).into()).then(item, self.max as u64)
    }

    #[inline]
    pub(crate) fn allow(self, len: usize) -> EncodeResult {
        if len > self.max {
            return Err(EncodeErrorKind::TooLong { len, max: self.max }.into());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn accept(self, len: u64) -> DecodeResult<usize> {
        if len > self.max as u64 {
            return Err(DecodeErrorKind::TooLong { len, max: self.max }.into());
        }
        Ok(len as usize)
    }

    #[inline]
    pub(crate) fn write(self, len: usize, writer: &mut BitWriter<'_>) -> EncodeResult {
        self.allow(len)?;
        self.write_valid(len, writer);
        Ok(())
    }

    /// Writes a length that is within the limit.
    #[inline(always)]
    pub(crate) fn write_valid(self, len: usize, writer: &mut BitWriter<'_>) {
        match self.bits {
            Some(bits) => writer.write_bits(len as u64, bits),
            None => writer.write_varint(len as u64),
        }
    }

    /// Reads a length that the rest of the input can back, at `item_bits` or more for each.
    #[inline]
    pub(crate) fn read(self, item_bits: u64, reader: &mut BitReader<'_>) -> DecodeResult<usize> {
        let len = match self.bits {
            Some(bits) => reader.read_bits(bits)?,
            None => reader.read_varint()?,
        };
        let len = self.accept(len)?;
        reader.require(len.saturating_mul(item_bits.try_into().unwrap_or(usize::MAX)))?;
        Ok(len)
    }
}

/// What `len` items count against the allocation budget. Empty ones still cost time.
#[inline]
pub(crate) const fn memory<T>(len: usize) -> usize {
    len.saturating_mul(if size_of::<T>() == 0 { 1 } else { size_of::<T>() })
}
