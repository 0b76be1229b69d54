//! Fuses neighbouring fields into one load or store.
//!
//! A stage is a local word in front of a stream. Field widths are constants, so once a derived
//! codec is inlined, the compiler knows how full the word is at every field, and only shifts by
//! constants are left. `bound` is the most that can be in use; it stays a constant after a field
//! of variable width, when the true count no longer is.

use super::{BitReader, BitWriter, CHUNK, low_bits};
use crate::error::{DecodeError, DecodeErrorKind};

/// The stage in front of a [`BitWriter`].
#[derive(Debug)]
pub struct Encoder<'w, 'a> {
    writer: &'w mut BitWriter<'a>,
    word: u64,
    len: u32,
    bound: u32,
}

impl<'w, 'a> Encoder<'w, 'a> {
    /// An empty stage. What is pushed reaches `writer` when [`writer`](Self::writer) is called.
    #[inline(always)]
    pub fn new(writer: &'w mut BitWriter<'a>) -> Self {
        Self {
            writer,
            word: 0,
            len: 0,
            bound: 0,
        }
    }

    /// Appends `count` bits, above which `code` is zero.
    #[inline(always)]
    pub fn push(&mut self, code: u64, count: u32) {
        if count > CHUNK {
            self.push_bounded(code & low_bits(32), 32, 32);
            self.push_bounded(code >> 32, count - 32, count - 32);
        } else {
            self.push_bounded(code, count, count);
        }
    }

    /// Appends `count` bits, where `count <= bound <= CHUNK` and only `bound` is a constant.
    #[inline(always)]
    pub(crate) fn push_bounded(&mut self, code: u64, count: u32, bound: u32) {
        if self.bound + bound > CHUNK {
            self.writer();
        }
        self.word |= code << self.len;
        self.len += count;
        self.bound += bound;
    }

    /// Runs `put` for a value of at most `most` bits, and leaves `bound` the same whichever way
    /// its branches went.
    #[inline(always)]
    pub(crate) fn bounded<R>(&mut self, most: u64, put: impl FnOnce(&mut Self) -> R) -> R {
        if most > CHUNK.into() {
            let result = put(self);
            self.writer();
            return result;
        }
        self.push_bounded(0, 0, most as u32);
        let bound = self.bound;
        self.bound -= most as u32;
        let result = put(self);
        self.bound = bound;
        result
    }

    /// Empties the stage into the writer, and lends that.
    #[inline(always)]
    pub fn writer(&mut self) -> &mut BitWriter<'a> {
        if self.bound > 0 {
            self.writer.put(self.word, self.len);
        }
        (self.word, self.len, self.bound) = (0, 0, 0);
        self.writer
    }
}

/// The stage in front of a [`BitReader`].
#[derive(Debug)]
pub struct Decoder<'r, 'a> {
    reader: &'r mut BitReader<'a>,
    word: u64,
    /// The bits taken from `word`, which the reader has not yet passed.
    used: u32,
    bound: u32,
    /// What the reader had left when `word` was loaded.
    left: usize,
}

impl<'r, 'a> Decoder<'r, 'a> {
    /// More than a load holds, so that the next field loads again.
    const SPENT: u32 = CHUNK + 1;

    /// An empty stage. `reader` moves on when [`reader`](Self::reader) is called.
    #[inline(always)]
    pub fn new(reader: &'r mut BitReader<'a>) -> Self {
        Self {
            reader,
            word: 0,
            used: 0,
            bound: Self::SPENT,
            left: 0,
        }
    }

    /// Takes `count` bits.
    #[inline(always)]
    pub fn pull(&mut self, count: u32) -> Result<u64, DecodeError> {
        if count > CHUNK {
            return Ok(self.pull_chunk(32)? | self.pull_chunk(count - 32)? << 32);
        }
        self.pull_chunk(count)
    }

    /// Takes `count` bits, and refuses a code over `max`.
    #[inline(always)]
    pub fn pull_at_most(&mut self, count: u32, max: u64) -> Result<u64, DecodeError> {
        let code = self.pull(count)?;
        if code > max {
            Err(DecodeErrorKind::OutOfRange.into())
        } else {
            Ok(code)
        }
    }

    #[inline(always)]
    fn pull_chunk(&mut self, count: u32) -> Result<u64, DecodeError> {
        let code = self.peek(count) & low_bits(count);
        self.advance(count, count)?;
        Ok(code)
    }

    /// The next `bound` bits or more. Those past the end of the input mean nothing.
    #[inline(always)]
    pub(crate) fn peek(&mut self, bound: u32) -> u64 {
        if self.bound + bound > CHUNK {
            let reader = self.reader();
            (self.word, self.left, self.bound) = (reader.peek(), reader.remaining(), 0);
        }
        self.word >> self.used
    }

    /// Passes `count` of the `bound` bits that were peeked.
    #[inline(always)]
    pub(crate) fn advance(&mut self, count: u32, bound: u32) -> Result<(), DecodeError> {
        if (self.used + count) as usize > self.left {
            return Err(DecodeErrorKind::Truncated.into());
        }
        self.used += count;
        self.bound += bound;
        Ok(())
    }

    /// Runs `take` for a value of at most `most` bits, and leaves `bound` the same whichever way
    /// its branches went.
    #[inline(always)]
    pub(crate) fn bounded<R>(&mut self, most: u64, take: impl FnOnce(&mut Self) -> R) -> R {
        if most > CHUNK.into() {
            let result = take(self);
            self.reader();
            return result;
        }
        self.peek(most as u32);
        let bound = self.bound + most as u32;
        let result = take(self);
        self.bound = self.bound.max(bound);
        result
    }

    /// Moves the reader past what was taken, and lends it.
    #[inline(always)]
    pub fn reader(&mut self) -> &mut BitReader<'a> {
        self.reader.position += self.used as usize;
        (self.used, self.bound) = (0, Self::SPENT);
        self.reader
    }
}
