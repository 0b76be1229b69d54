//! Reads bits from a slice that may come from anyone.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::hint::cold_path;
use core::mem::ManuallyDrop;

use super::{CHUNK, MAX_DEPTH, VARINT_ORDER, allocation_budget, low_bits, short_word};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::export::Export;

/// Reads what a [`BitWriter`](crate::BitWriter) wrote.
///
/// No input makes it panic. A read past the end is a
/// [`Truncated`](DecodeErrorKind::Truncated) error.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    pub(crate) position: usize,
    pub(super) end: usize,
    /// The last eight bytes, or all if there are fewer, and the position of their first bit.
    tail: (u64, usize),
    /// The levels of boxes and collections that it is in. It starts at -1 if the outermost does not count.
    depth: i32,
    /// The memory allocated for what was read.
    charged: usize,
    /// What the allocation budget is raised by.
    allowance: usize,
    /// `None` when references and names are in the bits.
    imports: Option<Cow<'a, [Export]>>,
    imported: usize,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::with_bit_len(bytes, usize::MAX)
    }

    /// A reader of the first `bit_len` bits of `bytes`, or of all if there are fewer.
    #[doc(hidden)]
    #[inline]
    pub fn with_bit_len(bytes: &'a [u8], bit_len: usize) -> Self {
        let end = bit_len.min(bytes.len().min(usize::MAX / 16) * 8);
        let tail = match bytes.last_chunk() {
            Some(last) => (u64::from_le_bytes(*last), (bytes.len() - 8).wrapping_mul(8)),
            None => (short_word(bytes), 0),
        };
        Self { bytes, position: 0, end, tail, depth: 0, charged: 0, allowance: 0, imports: None, imported: 0 }
    }

    /// The next 56 bits or more, without consuming them. Those past the end mean nothing.
    #[doc(hidden)]
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.peek_at(self.position)
    }

    #[inline(always)]
    pub(super) fn peek_at(&self, position: usize) -> u64 {
        let at = position / 8;
        if let Some(&[a, b, c, d, e, f, g, h]) = self.bytes.get(at..at + 8) {
            return u64::from_le_bytes([a, b, c, d, e, f, g, h]) >> (position % 8);
        }
        cold_path();
        let (last, start) = self.tail;
        last.wrapping_shr(position.wrapping_sub(start) as u32)
    }

    /// Passes over `count` bits.
    #[doc(hidden)]
    #[inline(always)]
    pub fn skip_bits(&mut self, count: usize) -> Result<(), DecodeError> {
        self.require(count)?;
        self.position += count;
        Ok(())
    }

    /// Fails unless `count` more bits are there.
    #[inline(always)]
    pub(crate) fn require(&self, count: usize) -> Result<(), DecodeError> {
        if count > self.remaining() { Err(DecodeErrorKind::Truncated.into()) } else { Ok(()) }
    }

    #[inline(always)]
    fn take(&mut self, count: u32) -> Result<u64, DecodeError> {
        let bits = self.peek() & low_bits(count);
        self.skip_bits(count as usize)?;
        Ok(bits)
    }

    /// Reads `count` bits.
    ///
    /// # Errors
    ///
    /// If fewer are left.
    ///
    /// # Panics
    ///
    /// If `count` is over 64.
    #[inline(always)]
    pub fn read_bits(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count <= CHUNK {
            return self.take(count);
        }
        assert!(count <= 64, "at most 64 bits can be read at once");
        self.require(count as usize)?;
        Ok(self.take(32)? | self.take(count - 32)? << 32)
    }

    /// Reads one bit.
    ///
    /// # Errors
    ///
    /// If none is left.
    #[inline]
    pub fn read_bool(&mut self) -> Result<bool, DecodeError> {
        Ok(self.take(1)? != 0)
    }

    /// Fills `out`, from any bit position.
    ///
    /// # Errors
    ///
    /// If too few bits are left.
    #[inline]
    pub fn read_bytes(&mut self, out: &mut [u8]) -> Result<(), DecodeError> {
        self.read_bit_run(out, out.len() * 8)
    }

    /// Reads `bit_len` bits into the start of `out`, and pads their last byte with zeros.
    ///
    /// # Errors
    ///
    /// If fewer are left.
    ///
    /// # Panics
    ///
    /// If `out` is too short for them.
    pub fn read_bit_run(&mut self, out: &mut [u8], bit_len: usize) -> Result<(), DecodeError> {
        self.require(bit_len)?;
        let (whole, partial) = out[..bit_len.div_ceil(8)].split_at_mut(bit_len / 8);
        let (input, used) = (&self.bytes[self.position / 8..], self.position % 8);
        if used == 0 {
            whole.copy_from_slice(&input[..whole.len()]);
        } else {
            for ((out, low), high) in whole.iter_mut().zip(input).zip(&input[1..]) {
                *out = low >> used | high << (8 - used);
            }
        }
        self.position += whole.len() * 8;
        if let [last] = partial {
            *last = self.take(bit_len as u32 % 8)? as u8;
        }
        Ok(())
    }

    /// Reads `bit_len` bits, which must be there and fit `N` words, and pads them with zeros.
    #[doc(hidden)]
    #[inline(always)]
    pub fn read_padded<const N: usize>(&mut self, bit_len: usize) -> [[u8; 8]; N] {
        debug_assert!(bit_len <= self.remaining());
        let start = self.position;
        self.position = self.end.min(start + bit_len);
        let window = self.bytes.get(start / 8..start / 8 + N * 8 + 8);
        let load = |index: usize| match window {
            // The two loads overlap in all but a byte, and agree where they do.
            Some(window) => {
                let at = |byte: usize| u64::from_le_bytes(window[byte..byte + 8].try_into().unwrap_or_default());
                at(index * 8) >> (start % 8) | at(index * 8 + 1) << (8 - start % 8)
            }
            // The second load may start past the end, and is then masked away.
            None => self.peek_at(start + index * 64) & low_bits(32) | self.peek_at(start + index * 64 + 32) << 32,
        };
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            let left = bit_len - index * 64;
            *word = load(index);
            if left <= 64 {
                *word &= low_bits(left as u32);
                break;
            }
        }
        words.map(u64::to_le_bytes)
    }

    /// Reads `bit_len` bits into a new buffer, which is allocated only if they are there.
    pub(crate) fn read_to_vec(&mut self, bit_len: usize) -> Result<Vec<u8>, DecodeError> {
        self.require(bit_len)?;
        let mut bytes = alloc::vec![0; bit_len.div_ceil(8)];
        self.read_bit_run(&mut bytes, bit_len)?;
        Ok(bytes)
    }

    /// Reads what [`write_golomb`](crate::BitWriter::write_golomb) wrote with this `order`.
    ///
    /// # Errors
    ///
    /// If the code is cut short, or stands for more than a `u64` holds.
    ///
    /// # Panics
    ///
    /// If `order` is over 63.
    #[inline]
    pub fn read_golomb(&mut self, order: u32) -> Result<u64, DecodeError> {
        assert!(order < 64, "the order of an exp-Golomb code is at most 63");
        let word = self.peek();
        let zeros = word.trailing_zeros();
        let width = zeros + order;
        if zeros + width >= CHUNK {
            return self.read_long_golomb(order);
        }
        self.skip_bits((zeros + 1 + width) as usize)?;
        Ok((word >> (zeros + 1) & low_bits(width) | 1 << width) - (1 << order))
    }

    #[cold]
    fn read_long_golomb(&mut self, order: u32) -> Result<u64, DecodeError> {
        for width in order..=64 {
            if self.read_bool()? {
                let biased = u128::from(self.read_bits(width)?) | 1 << width;
                return u64::try_from(biased - (1 << order)).map_err(|_| DecodeErrorKind::OutOfRange.into());
            }
        }
        Err(DecodeErrorKind::OutOfRange.into())
    }

    #[inline]
    pub(crate) fn read_varint(&mut self) -> Result<u64, DecodeError> {
        match self.read_golomb(VARINT_ORDER)? {
            0 => Ok(0),
            width @ 1..=64 => Ok(self.read_bits(width as u32 - 1)? | 1 << (width - 1)),
            _ => Err(DecodeErrorKind::OutOfRange.into()),
        }
    }

    /// The number of bits read.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The number of bits left, padding included.
    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.end - self.position
    }

    /// Ends the input.
    ///
    /// # Errors
    ///
    /// If anything is left but the zeros that pad the last byte.
    #[inline]
    pub fn finish(self) -> Result<(), DecodeError> {
        if self.remaining() >= 8 || self.peek() & low_bits(self.remaining() as u32) != 0 {
            return Err(DecodeErrorKind::Trailing.into());
        }
        Ok(())
    }

    /// From here on, references and names come from `imports` rather than from the bits.
    #[doc(hidden)]
    #[inline]
    pub fn set_imports(&mut self, imports: Vec<Export>) {
        (self.imports, self.imported) = (Some(imports.into()), 0);
    }

    /// As [`set_imports`](Self::set_imports), without a copy.
    #[inline]
    pub(crate) fn borrow_imports(&mut self, imports: &'a [Export]) {
        (self.imports, self.imported) = (Some(imports.into()), 0);
    }

    /// Gives the imports back, with the number that were consumed.
    #[doc(hidden)]
    pub fn take_imports(&mut self) -> (Vec<Export>, usize) {
        (self.imports.take().unwrap_or_default().into_owned(), core::mem::take(&mut self.imported))
    }

    /// Whether references and names travel beside the bits.
    pub(crate) fn has_imports(&self) -> bool {
        self.imports.is_some()
    }

    pub(crate) fn next_import(&mut self) -> Option<&Export> {
        let import = self.imports.as_ref()?.get(self.imported)?;
        self.imported += 1;
        Some(import)
    }

    /// The imports consumed so far.
    pub(crate) fn imported(&self) -> &[Export] {
        self.imports.as_ref().map_or(&[], |imports| &imports[..self.imported])
    }

    /// How many imports have been consumed.
    #[inline]
    pub(crate) fn imported_count(&self) -> usize {
        self.imported
    }

    /// The imports that are yet to be consumed.
    pub(crate) fn pending_imports(&self) -> &[Export] {
        self.imports.as_ref().map_or(&[], |imports| &imports[self.imported..])
    }

    /// Passes over a value that is known to come next, with its imports and its memory.
    pub(crate) fn skip_known(&mut self, bits: usize, imports: usize, memory: usize) {
        debug_assert!(bits <= self.remaining() && imports <= self.pending_imports().len());
        self.position += bits;
        self.imported += imports;
        self.charged = self.charged.saturating_add(memory);
    }

    /// Marks the input as one that was held to its limits when it was encoded or received, so that they need not be
    /// checked again.
    pub(crate) fn trust(&mut self) {
        (self.depth, self.allowance) = (-1, usize::MAX);
    }

    #[inline]
    pub(crate) fn is_trusted(&self) -> bool {
        self.allowance == usize::MAX
    }

    /// Runs `read` on an allocation budget of its own, which is raised by `allowance`.
    pub(crate) fn with_own_budget<T>(&mut self, allowance: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.charged, self.allowance);
        (self.charged, self.allowance) = (0, allowance);
        let result = read(self);
        (self.charged, self.allowance) = outer;
        result
    }

    /// The memory that what was read counts against the budget.
    #[inline]
    pub(crate) fn charged(&self) -> usize {
        self.charged
    }

    /// Counts `memory` bytes against the budget.
    #[inline(always)]
    pub(crate) fn charge(&mut self, memory: usize) -> Result<(), DecodeError> {
        self.charged = self.charged.saturating_add(memory);
        if self.charged > allocation_budget(self.end).saturating_add(self.allowance) {
            return Err(DecodeErrorKind::OverBudget.into());
        }
        Ok(())
    }

    /// How many more levels may be entered.
    #[cfg(feature = "serde")]
    pub(crate) fn levels_left(&self) -> u32 {
        MAX_DEPTH.abs_diff(self.depth)
    }

    /// Runs `read`, for a value without imports or nesting, on the next `len` bytes alone, if they are there. The
    /// reader moves on only if it succeeds.
    #[inline(always)]
    pub(crate) fn in_window<T>(&mut self, len: usize, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let at = self.position / 8;
        if at + len > self.end / 8 {
            return None;
        }
        let mut window = ManuallyDrop::new(Self::new(self.bytes.get(at..at + len)?));
        window.position = self.position % 8;
        let value = read(&mut window)?;
        self.position = at * 8 + window.position;
        Some(value)
    }

    /// The arguments that would make this reader again.
    #[inline(always)]
    pub(crate) fn input(&self) -> (&'a [u8], usize) {
        (self.bytes, self.end)
    }

    /// A reader of the bits from `start` up to the current position.
    pub(crate) fn since(&self, start: usize) -> Self {
        Self { position: start, ..Self::with_bit_len(self.bytes, self.position) }
    }

    /// Runs `read` one level deeper, if the budget has `memory` more bytes for what it allocates.
    #[inline(always)]
    pub(crate) fn nested<T>(
        &mut self,
        memory: usize,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        if self.depth >= MAX_DEPTH {
            return Err(DecodeErrorKind::TooDeep.into());
        }
        self.charge(memory)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
