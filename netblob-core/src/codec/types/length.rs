//! The length in front of a string or collection.

use crate::codec::{DecodeResult, EncodeResult, Params, Size};
use crate::error::{DecodeErrorKind, EncodeErrorKind};
use crate::quantize::Problem;
use crate::schema::Summary;
use crate::stream::{BitReader, BitWriter, bits_for, varint_bits};

/// The limit of a string or collection that declares none.
const DEFAULT_MAX_LEN: usize = 65_535;

/// A limit, and the code of the lengths under it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Length {
    pub(super) max: usize,
    /// A declared limit gives the length a fixed width; the default makes it a varint.
    bits: Option<u32>,
    pub(super) problem: Option<Problem>,
}

impl Length {
    pub(super) const fn fixed(max: usize) -> Self {
        Self { max, bits: Some(bits_for(max as u64)), problem: None }
    }

    pub(super) const fn of<L: Params>() -> Self {
        Self::with_default::<L>(DEFAULT_MAX_LEN)
    }

    pub(super) const fn with_default<L: Params>(max: usize) -> Self {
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

    pub(super) const fn size(self) -> Size {
        Size::at_least(self.width(0))
    }

    /// Summarizes a length followed by that many `item`s.
    pub(super) fn describe(self, tag: &str, item: Summary) -> Summary {
        let parameters = [self.max as u64, self.bits.is_some().into()];
        Summary::leaf(tag, &parameters, self.width(self.max).into()).then(item, self.max as u64)
    }

    #[inline]
    pub(super) fn allow(self, len: usize) -> EncodeResult {
        if len > self.max {
            return Err(EncodeErrorKind::TooLong { len, max: self.max }.into());
        }
        Ok(())
    }

    #[inline]
    pub(super) fn accept(self, len: u64) -> DecodeResult<usize> {
        if len > self.max as u64 {
            return Err(DecodeErrorKind::TooLong { len, max: self.max }.into());
        }
        Ok(len as usize)
    }

    #[inline]
    pub(super) fn write(self, len: usize, writer: &mut BitWriter<'_>) -> EncodeResult {
        self.allow(len)?;
        match self.bits {
            Some(bits) => writer.write_bits(len as u64, bits),
            None => writer.write_varint(len as u64),
        }
        Ok(())
    }

    /// Reads a length that the rest of the input can back, at `item_bits` or more for each.
    #[inline]
    pub(super) fn read(self, item_bits: u64, reader: &mut BitReader<'_>) -> DecodeResult<usize> {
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
pub(super) fn memory<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>().max(1))
}
