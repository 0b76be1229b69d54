//! The ways to run a codec: through a stage, out of line, into a word or into a scratch buffer.

use alloc::vec::Vec;

use super::{DecodeResult, EncodeResult, Wire};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, Decoder, Failure, Scratch, Unexplained};

/// Whether `T` is a derived type so large that inlining it into every field would only grow the code.
pub(super) const fn is_large<K, L, T: Wire<K, L>>() -> bool {
    !T::WIRE_NAME.is_empty() && T::WIRE_SIZE.max > 512
}

#[inline(never)]
pub(super) fn write_out_of_line<K, L, T: Wire<K, L>>(value: &T, writer: &mut BitWriter<'_>) -> EncodeResult {
    value.write_wire(writer)
}

/// Writes an element of a list: in a window if it is small, unless the buffer is nearly full.
#[inline(always)]
pub(super) fn write_element<K, L, T: Wire<K, L>>(item: &T, writer: &mut BitWriter<'_>) -> EncodeResult {
    let Some(window) = (const { T::WIRE_SIZE.window() }) else { return item.write_wire(writer) };
    let quickly = writer.in_window(
        window,
        #[inline(always)]
        |writer| item.write_wire(writer),
    );
    match quickly {
        Some(result) => result,
        None => write_out_of_line::<K, L, T>(item, writer),
    }
}

#[inline(never)]
pub(super) fn read_out_of_line<K, L, T: Wire<K, L>, E: Failure>(reader: &mut BitReader<'_>) -> Result<T, E> {
    read_staged::<K, L, T, E>(reader)
}

#[inline(always)]
pub(super) fn read_staged<K, L, T: Wire<K, L>, E: Failure>(reader: &mut BitReader<'_>) -> Result<T, E> {
    let mut decoder = Decoder::<E>::new(reader);
    let value = T::take_wire(&mut decoder)?;
    decoder.finish()?;
    Ok(value)
}

/// Reads the elements of a list: each in a window if it is small, unless the input nearly ends or it is no value.
#[inline]
pub(super) fn read_elements<K, L, T: Wire<K, L>>(len: usize, reader: &mut BitReader<'_>) -> DecodeResult<Vec<T>> {
    let mut items = Vec::new();
    while items.len() < len {
        // Room for no more than the input can back. The inner loop is then known never to grow the vector,
        // which would cost it its registers.
        items.reserve((len - items.len()).min(reader.remaining() + 1));
        while items.len() < len && items.len() != items.capacity() {
            let Some(window) = (const { T::WIRE_SIZE.window() }) else {
                items.push(T::read_wire(reader)?);
                continue;
            };
            let quickly = reader.in_window(
                window,
                #[inline(always)]
                |reader| read_staged::<K, L, T, Unexplained>(reader).ok(),
            );
            match quickly {
                Some(item) => items.push(item),
                None => items.push(read_out_of_line::<K, L, T, DecodeError>(reader)?),
            }
        }
    }
    Ok(items)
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
pub(crate) fn opaque_to_word<K, L, T: Wire<K, L>>(value: &T, words: &mut [u64]) -> EncodeResult {
    let mut bytes = [0; 16];
    let mut writer = BitWriter::new(&mut bytes);
    value.write_wire(&mut writer)?;
    writer.write_bool(true);
    words[0] = u128::from_le_bytes(bytes) as u64;
    Ok(())
}

/// The value of a `Kind::Word`.
#[inline(always)]
pub(crate) fn opaque_from_word<K, L, T: Wire<K, L>>(words: &[u64]) -> DecodeResult<T> {
    T::read_wire(&mut BitReader::new(&words[0].to_le_bytes()))
}

/// Encodes one item of a cell into `scratch`.
pub(crate) fn encode_item<K, L, T: Wire<K, L>>(item: &T, scratch: &mut Scratch) -> EncodeResult {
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
