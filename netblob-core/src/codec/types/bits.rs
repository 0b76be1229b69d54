//! The collections of bitvec: each bit in the order of its index.

use bitvec::array::BitArray;
use bitvec::boxed::BitBox;
use bitvec::order::BitOrder;
use bitvec::slice::BitSlice;
use bitvec::store::BitStore;
use bitvec::vec::BitVec;
use bitvec::view::BitViewSized;

use super::length::Length;
use super::text::unit;
use crate::codec::{DecodeResult, EncodeResult, Params, Plain, Size, Wire};
use crate::error::DecodeErrorKind;
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, BitWriter, CHUNK, Decoder, Encoder, Failure};

/// Writes in the order of the indices, whatever the store and its bit order.
fn write_bit_slice<T: BitStore, O: BitOrder>(bits: &BitSlice<T, O>, writer: &mut BitWriter<'_>) {
    for chunk in bits.chunks(CHUNK as usize) {
        let word = chunk.iter_ones().fold(0, |word, index| word | 1 << index);
        writer.write_bits(word, chunk.len() as u32);
    }
}

fn read_bit_slice<T: BitStore, O: BitOrder>(bits: &mut BitSlice<T, O>, reader: &mut BitReader<'_>) -> DecodeResult<()> {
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

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                Length::of::<L>().write(self.len(), encoder.writer())?;
                write_bit_slice(self, encoder.writer());
                Ok(())
            }

            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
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

/// The integer that a bit array is stored in.
pub trait StoreWord {
    /// An array of it is sent padded to a multiple of this many bytes.
    const PADDED_TO: usize = 1;
}

#[cfg(target_pointer_width = "64")]
impl<T> StoreWord for T {}

#[cfg(not(target_pointer_width = "64"))]
const _: () = {
    impl StoreWord for u8 {}
    impl StoreWord for u16 {}
    impl StoreWord for u32 {}
    /// `BitArr!(for N)` then has the size, and so the hashes, that it has on a 64-bit target.
    impl StoreWord for usize {
        const PADDED_TO: usize = 8;
    }
};

/// The bytes that a bit array takes when it is sent.
const fn sent_bytes<A: BitViewSized<Store: BitStore<Mem: StoreWord>>>() -> usize {
    size_of::<A>().next_multiple_of(<A::Store as BitStore>::Mem::PADDED_TO)
}

const fn padding_bits<A: BitViewSized<Store: BitStore<Mem: StoreWord>>>() -> u32 {
    (sent_bytes::<A>() - size_of::<A>()) as u32 * 8
}

#[diagnostic::do_not_recommend]
impl<A: BitViewSized<Store: BitStore<Mem: StoreWord>>, O: BitOrder> Wire for BitArray<A, O> {
    const WIRE_ID: u64 = mix(hash_name("BitArray"), &[sent_bytes::<A>() as u64 * 8]);
    const WIRE_SIZE: Size = Size::exactly(8).times(sent_bytes::<A>());

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        write_bit_slice(self, encoder.writer());
        encoder.push(0, padding_bits::<A>());
        Ok(())
    }

    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let mut bits = Self::ZERO;
        read_bit_slice(&mut bits, decoder.reader())?;
        // As with a `usize` that is too large, the sender has set a bit that this target cannot hold.
        if padding_bits::<A>() > 0 && decoder.pull(padding_bits::<A>())? != 0 {
            return Err(DecodeErrorKind::OutOfRange.into());
        }
        Ok(bits)
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        unit(sent_bytes::<A>() as u64 * 8)
    }
}
