//! The ways to run a codec: through a stage, out of line, into a word or into a scratch buffer.

use super::{Put, Take, Wire};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, Decoder, Fault, Scratch};

/// Whether `T` is a derived type so large that inlining it into every field would only grow the code.
pub(super) const fn is_bulky<K, L, T: Wire<K, L>>() -> bool {
    !T::WIRE_NAME.is_empty() && T::WIRE_SIZE.max > 512
}

#[inline(never)]
pub(super) fn write_apart<K, L, T: Wire<K, L>>(value: &T, writer: &mut BitWriter<'_>) -> Put {
    value.write_wire(writer)
}

#[inline(never)]
pub(super) fn read_apart<K, L, T: Wire<K, L>, E: Fault>(reader: &mut BitReader<'_>) -> Result<T, E> {
    read_staged::<K, L, T, E>(reader)
}

#[inline(always)]
pub(super) fn read_staged<K, L, T: Wire<K, L>, E: Fault>(reader: &mut BitReader<'_>) -> Result<T, E> {
    let mut decoder = Decoder::<E>::new(reader);
    let value = T::take_wire(&mut decoder)?;
    decoder.finish()?;
    Ok(value)
}

/// Why no `T` starts at `start`. It takes the reader's input, so that the reader itself can stay in registers.
#[cold]
#[inline(never)]
pub(super) fn explain<K, L, T: Wire<K, L>>((bytes, bit_len): (&[u8], usize), start: usize) -> DecodeError {
    let mut reader = BitReader::with_bit_len(bytes, bit_len);
    reader.position = start;
    read_staged::<K, L, T, DecodeError>(&mut reader).err().unwrap_or_else(|| DecodeErrorKind::OutOfRange.into())
}

/// Holds an encoding of at most 56 bits as a `Kind::Word`.
#[inline(always)]
pub(crate) fn opaque_to_word<K, L, T: Wire<K, L>>(value: &T, words: &mut [u64]) -> Put {
    let mut bytes = [0; 16];
    let mut writer = BitWriter::new(&mut bytes);
    value.write_wire(&mut writer)?;
    writer.write_bool(true);
    words[0] = u128::from_le_bytes(bytes) as u64;
    Ok(())
}

/// The value of a `Kind::Word`.
#[inline(always)]
pub(crate) fn opaque_from_word<K, L, T: Wire<K, L>>(words: &[u64]) -> Take<T> {
    T::read_wire(&mut BitReader::new(&words[0].to_le_bytes()))
}

/// Encodes one item of a cell into `scratch`.
pub(crate) fn encode_item<K, L, T: Wire<K, L>>(item: &T, scratch: &mut Scratch) -> Put {
    scratch.encode(None, |writer| {
        item.write_wire(writer)?;
        writer.check_budget()
    })
}

/// An array of what `item` gives for each index, or its first error.
#[inline(always)]
pub(crate) fn try_array<T, E, const N: usize>(mut item: impl FnMut(usize) -> Result<T, E>) -> Result<[T; N], E> {
    let mut items = [const { None }; N];
    for (index, slot) in items.iter_mut().enumerate() {
        *slot = Some(item(index)?);
    }
    Ok(items.map(|slot| slot.expect("the loop filled every slot")))
}
