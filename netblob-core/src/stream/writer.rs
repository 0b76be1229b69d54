//! Writes bits into a caller's buffer.

use alloc::vec::Vec;
use core::hint::cold_path;

use super::{CHUNK, Code, MAX_DEPTH, VARINT_ORDER, allocation_budget, bits_for, low_bits, short_word};
use crate::error::{EncodeError, EncodeErrorKind};
use crate::export::Export;
use crate::ids::ConnectionId;

/// What the runtime tells codecs, and learns from them.
#[derive(Debug, Default)]
pub(super) struct Context {
    pub(super) exports: Vec<Export>,
    pub(super) connection: Option<ConnectionId>,
    pub(super) asked_connection: bool,
}

/// Writes bits into a buffer, lowest bit first.
///
/// Writing never fails: past the end of the buffer the writer only counts, and
/// [`finish`](Self::finish) reports the size needed. A buffer of the exact size is enough. In a
/// longer one, up to eight bytes after the end of the output are overwritten.
#[derive(Debug)]
pub struct BitWriter<'a> {
    buf: &'a mut [u8],
    position: usize,
    /// The bits of the byte that `position` is in.
    partial: u64,
    /// The levels of boxes and collections that it is in. It starts at -1 if the outermost does not count.
    depth: i32,
    /// The memory that a decoder will allocate for what was written.
    charged: usize,
    pub(super) context: Option<&'a mut Context>,
}

/// A point in a [`BitWriter`]'s output to roll back to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    position: usize,
    partial: u64,
    charged: usize,
    exports: usize,
}

impl<'a> BitWriter<'a> {
    /// A writer at the start of `buf`, whose contents do not matter.
    #[inline]
    pub fn new(buf: &'a mut [u8]) -> Self {
        Self { buf, position: 0, partial: 0, depth: 0, charged: 0, context: None }
    }

    /// Appends at most [`CHUNK`] bits, above which `bits` is zero. Storing a whole word every time
    /// leaves no branch that depends on the position.
    #[inline(always)]
    pub(super) fn put(&mut self, bits: u64, count: u32) {
        let used = self.position as u32 % 8;
        let word = self.partial | bits << used;
        let at = self.position / 8;
        match self.buf.get_mut(at..at + 8) {
            Some(bytes) => bytes.copy_from_slice(&word.to_le_bytes()),
            None => store_tail(self.buf, at, word),
        }
        self.partial = word >> ((used + count) & !7);
        self.position += count as usize;
    }

    /// Writes the lowest `count` bits of `value`.
    ///
    /// # Panics
    ///
    /// If `count` is over 64.
    #[inline(always)]
    pub fn write_bits(&mut self, value: u64, count: u32) {
        if count <= CHUNK { self.put(value & low_bits(count), count) } else { self.write_long(value, count) }
    }

    #[inline]
    fn write_long(&mut self, value: u64, count: u32) {
        assert!(count <= 64, "at most 64 bits can be written at once");
        self.put(value & low_bits(32), 32);
        self.put((value & low_bits(count)) >> 32, count - 32);
    }

    /// Writes one bit.
    #[inline]
    pub fn write_bool(&mut self, value: bool) {
        self.put(value.into(), 1);
    }

    /// Writes whole bytes, at any bit position.
    #[inline(always)]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.write_bit_run(bytes, bytes.len() * 8);
    }

    /// Writes the first `bit_len` bits of `bytes`.
    ///
    /// # Panics
    ///
    /// If `bytes` holds fewer.
    #[inline(always)]
    pub fn write_bit_run(&mut self, bytes: &[u8], bit_len: usize) {
        let (mut rest, mut left) = (bytes, bit_len);
        if left >= 64 {
            let (words, tail) = bytes.split_at(left / 64 * 8);
            self.write_words(words);
            (rest, left) = (tail, left % 64);
        }
        let last = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => short_word(&rest[..left.div_ceil(8)]),
        };
        self.write_bits(last, left as u32);
    }

    /// Writes the first `bit_len` bits of `words`, which are zero after those. Faster than
    /// [`write_bit_run`](Self::write_bit_run) for a few words, as it checks the buffer once.
    #[doc(hidden)]
    #[inline(always)]
    pub fn write_padded<const N: usize>(&mut self, words: &[[u8; 8]; N], bit_len: usize) {
        let (at, used) = (self.position / 8, self.position % 8);
        let Some(out) = self.buf.get_mut(at..at + N * 8 + 8) else {
            return self.write_bit_run(words.as_flattened(), bit_len);
        };
        let (mut carry, last) = (self.partial, (used + bit_len) / 64);
        for (index, out) in out.as_chunks_mut().0.iter_mut().enumerate() {
            let word = words.get(index).map_or(0, |word| u64::from_le_bytes(*word));
            let joined = carry | word << used;
            *out = joined.to_le_bytes();
            if index == last {
                self.partial = joined >> (((used + bit_len) % 64) & !7);
                break;
            }
            carry = word >> 1 >> (63 - used);
        }
        self.position += bit_len;
    }

    /// Copies a multiple of eight bytes. The next `put` stores the bits that are carried over.
    #[inline(always)]
    fn write_words(&mut self, bytes: &[u8]) {
        let (at, used) = (self.position / 8, self.position % 8);
        let Some(out) = self.buf.get_mut(at..at + bytes.len()) else {
            cold_path();
            return bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
        };
        let (words, out) = (bytes.as_chunks().0, out.as_chunks_mut().0);
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
        let low = |word: &[u8; 8]| u64::from_le_bytes(*word) << used;
        let high = |word: &[u8; 8]| u64::from_le_bytes(*word) >> 1 >> (63 - used);
        out[0] = (self.partial | low(first)).to_le_bytes();
        // No step depends on the one before, so the compiler does several at a time.
        for ((out, before), word) in out[1..].iter_mut().zip(words).zip(&words[1..]) {
            *out = (high(before) | low(word)).to_le_bytes();
        }
        self.partial = high(last);
        self.position += bytes.len() * 8;
    }

    /// Writes `value` in the exp-Golomb code of this `order`: numbers under `2^order` take
    /// `order + 1` bits, and each doubling two more.
    ///
    /// # Panics
    ///
    /// If `order` is over 63.
    #[inline(always)]
    pub fn write_golomb(&mut self, value: u64, order: u32) {
        assert!(order < 64, "the order of an exp-Golomb code is at most 63");
        if value < 1 << 26 && order <= 26 {
            Code::golomb(value, order).write(self);
        } else {
            self.write_long_golomb(value, order);
        }
    }

    #[cold]
    fn write_long_golomb(&mut self, value: u64, order: u32) {
        let (biased, carry) = value.overflowing_add(1 << order);
        let width = if carry { 64 } else { biased.ilog2() };
        self.write_bits(0, width - order);
        self.write_bool(true);
        self.write_bits(biased, width);
    }

    /// Writes the width of `value`, then its bits under the highest.
    #[inline]
    pub(crate) fn write_varint(&mut self, value: u64) {
        let width = bits_for(value);
        self.write_golomb(width.into(), VARINT_ORDER);
        self.write_bits(value, width.saturating_sub(1));
    }

    /// The number of bits written, including those that did not fit.
    #[inline]
    pub fn bit_len(&self) -> usize {
        self.position
    }

    /// Whether everything written so far is in the buffer.
    #[inline]
    pub fn fits(&self) -> bool {
        self.position.div_ceil(8) <= self.buf.len()
    }

    /// The current point, for [`rollback`](Self::rollback).
    #[inline]
    pub fn checkpoint(&self) -> Checkpoint {
        let exports = self.context.as_ref().map_or(0, |context| context.exports.len());
        Checkpoint { position: self.position, partial: self.partial, charged: self.charged, exports }
    }

    /// Forgets everything written since `checkpoint` was taken from this writer.
    #[inline]
    pub fn rollback(&mut self, checkpoint: Checkpoint) {
        (self.position, self.partial, self.charged) = (checkpoint.position, checkpoint.partial, checkpoint.charged);
        if let Some(byte) = self.buf.get_mut(checkpoint.position / 8) {
            *byte = checkpoint.partial as u8;
        }
        if let Some(context) = &mut self.context {
            context.exports.truncate(checkpoint.exports);
        }
    }

    /// Ends the output, and returns its length in bytes.
    ///
    /// # Errors
    ///
    /// If it did not fit in the buffer.
    #[inline]
    pub fn finish(self) -> Result<usize, EncodeError> {
        let needed = self.position.div_ceil(8);
        if self.fits() { Ok(needed) } else { Err(EncodeErrorKind::BufferTooSmall { needed }.into()) }
    }

    /// The client that a blob is being written for, if there is one.
    ///
    /// A blob whose codec asks is serialized for each recipient, rather than once for all.
    pub fn connection(&mut self) -> Option<ConnectionId> {
        let context = self.context.as_mut()?;
        context.asked_connection = true;
        context.connection
    }

    /// The list of exports, if they travel beside the bits.
    #[inline]
    pub(crate) fn exports(&mut self) -> Option<&mut Vec<Export>> {
        self.context.as_mut().map(|context| &mut context.exports)
    }

    /// Lets the outermost collection not count as a level.
    pub(crate) fn exempt_outermost_level(&mut self) {
        self.depth = -1;
    }

    /// How many more levels may be entered.
    #[cfg(feature = "serde")]
    pub(crate) fn levels_left(&self) -> u32 {
        MAX_DEPTH.abs_diff(self.depth)
    }

    /// The memory that a decoder will count against its budget.
    pub(crate) fn charged(&self) -> usize {
        self.charged
    }

    #[inline(always)]
    pub(crate) fn charge(&mut self, memory: usize) {
        self.charged = self.charged.saturating_add(memory);
    }

    /// Runs `write` one level deeper, for contents that a decoder allocates `memory` bytes for.
    #[inline(always)]
    pub(crate) fn nested(
        &mut self,
        memory: usize,
        write: impl FnOnce(&mut Self) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        if self.depth >= MAX_DEPTH {
            return Err(EncodeErrorKind::TooDeep.into());
        }
        self.charge(memory);
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }

    /// Runs `write`, for a value without exports or nesting, on the next `len` bytes alone, if they are there.
    #[inline(always)]
    pub(crate) fn in_window<R>(&mut self, len: usize, write: impl FnOnce(&mut BitWriter<'_>) -> R) -> Option<R> {
        let at = self.position / 8;
        let buf = self.buf.get_mut(at..at + len)?;
        let mut window = BitWriter { position: self.position % 8, partial: self.partial, ..BitWriter::new(buf) };
        let result = write(&mut window);
        (self.position, self.partial) = (at * 8 + window.position, window.partial);
        Some(result)
    }

    /// Refuses output that a decoder would refuse for its memory.
    #[inline(always)]
    pub(crate) fn check_budget(&self) -> Result<(), EncodeError> {
        if self.charged > allocation_budget(self.position) {
            return Err(EncodeErrorKind::OverBudget.into());
        }
        Ok(())
    }
}

/// Stores as much of `word` as fits, within eight bytes of the end of `buf` or past it.
#[cold]
#[inline(never)]
fn store_tail(buf: &mut [u8], at: usize, word: u64) {
    for (out, byte) in buf.iter_mut().skip(at).zip(word.to_le_bytes()) {
        *out = byte;
    }
}
