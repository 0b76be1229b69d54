//! Strings of bytes and of bits: a length, then the contents as they are.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;

use bitvec::array::BitArray;
use bitvec::boxed::BitBox;
use bitvec::order::BitOrder;
use bitvec::slice::BitSlice;
use bitvec::store::BitStore;
use bitvec::vec::BitVec;
use bitvec::view::BitViewSized;

use super::length::Length;
use crate::error::{DecodeErrorKind, EncodeError};
use crate::hash::{hash_name, mix};
use crate::quantize::Problem;
use crate::raw_bits::RawBits;
use crate::schema::{Summary, Walk};
use crate::stream::{BitReader, BitWriter, CHUNK, Decoder, Encoder, Fault, varint_bits};
use crate::wire::{Params, Plain, Put, Size, Take, Wire};

/// The limit, in bytes, of raw bits that declare none. The runtime has its own limit for blobs.
const DEFAULT_RAW_BYTES: usize = 1 << 28;

pub(super) fn write_text(text: &str, length: Length, writer: &mut BitWriter<'_>) -> Put {
    length.write(text.len(), writer)?;
    writer.write_bytes(text.as_bytes());
    Ok(())
}

pub(super) fn read_text(length: Length, reader: &mut BitReader<'_>) -> Take<String> {
    let len = length.read(8, reader)?;
    String::from_utf8(reader.read_to_vec(len * 8)?).map_err(|_| DecodeErrorKind::InvalidUtf8.into())
}

fn unit(bits: u64) -> Summary {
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
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
                write_text(self, const { Length::of::<L>() }, encoder.writer())
            }

            #[inline(always)]
            fn take_wire<E: Fault>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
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

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
        let writer = encoder.writer();
        raw_length::<L>().allow(self.as_bytes().len())?;
        writer.write_varint(self.bit_len() as u64);
        writer.write_bit_run(self.as_bytes(), self.bit_len());
        Ok(())
    }

    fn take_wire<E: Fault>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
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

    fn from_raw_wire(raw: RawBits) -> Take<Self> {
        raw_length::<L>().accept(raw.as_bytes().len() as u64)?;
        Ok(raw)
    }
}

/// Writes in the order of the indices, whatever the store and its bit order.
fn write_bit_slice<T: BitStore, O: BitOrder>(bits: &BitSlice<T, O>, writer: &mut BitWriter<'_>) {
    for chunk in bits.chunks(CHUNK as usize) {
        let word = chunk.iter_ones().fold(0, |word, index| word | 1 << index);
        writer.write_bits(word, chunk.len() as u32);
    }
}

fn read_bit_slice<T: BitStore, O: BitOrder>(bits: &mut BitSlice<T, O>, reader: &mut BitReader<'_>) -> Take<()> {
    for index in 0..bits.len() {
        bits.set(index, reader.read_bool()?);
    }
    Ok(())
}

macro_rules! bit_vectors {
    ($($vector:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L: Params, T: BitStore, O: BitOrder> Wire<Plain, L> for $vector<T, O> {
            const WIRE_ID: u64 = hash_name(stringify!($vector));
            const WIRE_SIZE: Size = Length::of::<L>().size();
            const WIRE_PROBLEM: Option<Problem> = Length::of::<L>().problem;

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
                Length::of::<L>().write(self.len(), encoder.writer())?;
                write_bit_slice(self, encoder.writer());
                Ok(())
            }

            fn take_wire<E: Fault>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let len = Length::of::<L>().read(1, decoder.reader())?;
                let mut bits = BitVec::<T, O>::repeat(false, len);
                read_bit_slice(&mut bits, decoder.reader())?;
                Ok(bits.into())
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                Length::of::<L>().describe("list", unit(1))
            }
        }
    )*};
}

bit_vectors!(BitVec BitBox);

#[diagnostic::do_not_recommend]
impl<A: BitViewSized, O: BitOrder> Wire for BitArray<A, O> {
    const WIRE_ID: u64 = mix(hash_name("BitArray"), &[size_of::<A>() as u64 * 8]);
    const WIRE_SIZE: Size = Size::exactly(8).times(size_of::<A>());

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
        write_bit_slice(self, encoder.writer());
        Ok(())
    }

    fn take_wire<E: Fault>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let mut bits = Self::ZERO;
        read_bit_slice(&mut bits, decoder.reader())?;
        Ok(bits)
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        unit(size_of::<A>() as u64 * 8)
    }
}
