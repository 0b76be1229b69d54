//! Strings and raw bits: a length, then the contents as they are.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;

use super::length::Length;
use crate::codec::{DecodeResult, EncodeResult, Params, Plain, RawBits, Size, Wire};
use crate::error::{DecodeErrorKind, EncodeError};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, varint_bits};

/// The limit, in bytes, of raw bits that declare none. The runtime has its own limit for blobs.
const DEFAULT_RAW_BYTES: usize = 1 << 28;

pub(super) fn write_text(text: &str, length: Length, writer: &mut BitWriter<'_>) -> EncodeResult {
    length.write(text.len(), writer)?;
    writer.write_bytes(text.as_bytes());
    Ok(())
}

pub(super) fn read_text(length: Length, reader: &mut BitReader<'_>) -> DecodeResult<String> {
    let len = length.read(8, reader)?;
    String::from_utf8(reader.read_to_vec(len * 8)?).map_err(|_| DecodeErrorKind::InvalidUtf8.into())
}

pub(super) fn unit(bits: u64) -> Summary {
    Summary::leaf("bits", &[bits], bits)
}

macro_rules! strings {
    ($($name:literal: $string:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L: Params> Wire<Plain, L> for $string {
            const WIRE_ID: u64 = hash_name($name);
            const WIRE_SIZE: Size = Length::of::<L>().size();
            const WIRE_PROBLEM: Option<Problem> = Length::of::<L>().problem;

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                write_text(self, const { Length::of::<L>() }, encoder.writer())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(read_text(const { Length::of::<L>() }, decoder.reader())?.into())
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                Length::of::<L>().describe("text", unit(8))
            }
        }
    )*};
}

strings! {
    "String": String;
    "Box<str>": Box<str>;
    "Arc<str>": Arc<str>;
    "Cow<str>": Cow<'_, str>;
}

const fn raw_length<L: Params>() -> Length {
    Length::with_default::<L>(DEFAULT_RAW_BYTES)
}

#[diagnostic::do_not_recommend]
impl<L: Params> Wire<Plain, L> for RawBits {
    const WIRE_ID: u64 = hash_name("RawBits");
    const WIRE_SIZE: Size = Size::at_least(varint_bits(0));
    const WIRE_PROBLEM: Option<Problem> = raw_length::<L>().problem;
    const WIRE_IS_RAW: bool = true;

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        let writer = encoder.writer();
        raw_length::<L>().allow(self.as_bytes().len())?;
        writer.write_varint(self.bit_len() as u64);
        writer.write_bit_run(self.as_bytes(), self.bit_len());
        Ok(())
    }

    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let reader = decoder.reader();
        let bit_len = reader.read_varint()?;
        raw_length::<L>().accept(bit_len.div_ceil(8))?;
        let bit_len = bit_len.try_into().unwrap_or(usize::MAX);
        Ok(Self::from_parts(reader.read_to_vec(bit_len)?, bit_len))
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        let max_bits = raw_length::<L>().max as u64 * 8;
        Summary::leaf("raw", &[max_bits, 0], varint_bits(max_bits).into()).then(unit(1), max_bits)
    }

    fn as_raw_wire(&self) -> Option<Result<&RawBits, EncodeError>> {
        Some(raw_length::<L>().allow(self.as_bytes().len()).map(|()| self))
    }

    fn from_raw_wire(raw: RawBits) -> DecodeResult<Self> {
        raw_length::<L>().accept(raw.as_bytes().len() as u64)?;
        Ok(raw)
    }
}
