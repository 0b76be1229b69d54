//! Fuses neighbouring fields into one load or store.
//!
//! A stage is a local word in front of a stream. Field widths are constants, so once a derived
//! codec is inlined, the compiler knows how full the word is at every field, and only shifts by
//! constants are left. `bound` is the most that can be in use; it stays a constant after a field
//! of variable width, when the true count no longer is.

use core::marker::PhantomData;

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
    pub(crate) fn new(writer: &'w mut BitWriter<'a>) -> Self {
        Self { writer, word: 0, len: 0, bound: 0 }
    }

    /// Appends `count` bits, above which `code` is zero.
    #[inline(always)]
    pub(crate) fn push(&mut self, code: u64, count: u32) {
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
    pub(crate) fn writer(&mut self) -> &mut BitWriter<'a> {
        if self.bound > 0 {
            self.writer.put(self.word, self.len);
        }
        (self.word, self.len, self.bound) = (0, 0, 0);
        self.writer
    }
}

/// How much a failed decoding says.
pub trait Failure: From<DecodeErrorKind> + From<DecodeError> {
    /// Whether the end of the input is noticed in the field where it comes, or only after the whole value.
    const IS_PRECISE: bool;

    /// Names the place, as [`DecodeError`] does.
    #[must_use]
    fn at(self, site: &'static str) -> Self;
}

impl Failure for DecodeError {
    const IS_PRECISE: bool = true;

    #[inline(always)]
    fn at(self, site: &'static str) -> Self {
        self.at(site)
    }
}

/// A failure that says nothing, so that all of a value's checks share one exit and cost little. Whoever gets it
/// decodes again to learn the cause.
pub(crate) struct Unexplained;

impl Failure for Unexplained {
    const IS_PRECISE: bool = false;

    #[inline(always)]
    fn at(self, _: &'static str) -> Self {
        self
    }
}

impl From<DecodeErrorKind> for Unexplained {
    #[inline(always)]
    fn from(_: DecodeErrorKind) -> Self {
        Self
    }
}

impl From<DecodeError> for Unexplained {
    #[inline(always)]
    fn from(_: DecodeError) -> Self {
        Self
    }
}

/// The stage in front of a [`BitReader`], which fails with `E`.
#[derive(Debug)]
pub struct Decoder<'r, 'a, E> {
    reader: &'r mut BitReader<'a>,
    /// Where `word` was loaded from. Unless `E` is precise, this may be past the end of the input.
    position: usize,
    word: u64,
    /// The bits taken from `word`.
    used: u32,
    bound: u32,
    /// The reader was lent at `position`, and may have moved on.
    lent: bool,
    overran: bool,
    fault: PhantomData<E>,
}

impl<'r, 'a, E: Failure> Decoder<'r, 'a, E> {
    /// More than a load holds, so that the next field loads again.
    const SPENT: u32 = CHUNK + 1;

    /// An empty stage. `reader` moves on when it is lent, and at the end.
    #[inline(always)]
    pub(crate) fn new(reader: &'r mut BitReader<'a>) -> Self {
        let fault = PhantomData;
        Self { reader, position: 0, word: 0, used: 0, bound: Self::SPENT, lent: true, overran: false, fault }
    }

    /// Takes `count` bits.
    #[inline(always)]
    pub(crate) fn pull(&mut self, count: u32) -> Result<u64, E> {
        if count > CHUNK {
            return Ok(self.pull_chunk(32)? | self.pull_chunk(count - 32)? << 32);
        }
        self.pull_chunk(count)
    }

    #[inline(always)]
    fn pull_chunk(&mut self, count: u32) -> Result<u64, E> {
        let code = self.peek(count) & low_bits(count);
        self.advance(count, count)?;
        Ok(code)
    }

    /// The position after what was taken.
    #[inline(always)]
    fn reached(&self) -> usize {
        if self.lent { self.reader.position } else { self.position + self.used as usize }
    }

    /// The next `bound` bits or more. Those past the end of the input mean nothing.
    #[inline(always)]
    pub(crate) fn peek(&mut self, bound: u32) -> u64 {
        if self.bound + bound > CHUNK {
            self.position = self.reached();
            (self.word, self.used, self.bound, self.lent) = (self.reader.peek_at(self.position), 0, 0, false);
        }
        self.word >> self.used
    }

    /// Passes `count` of the `bound` bits that were peeked.
    #[inline(always)]
    pub(crate) fn advance(&mut self, count: u32, bound: u32) -> Result<(), E> {
        self.used += count;
        self.bound += bound;
        if E::IS_PRECISE && self.reached() > self.reader.end {
            return Err(DecodeErrorKind::Truncated.into());
        }
        Ok(())
    }

    /// Runs `take` for a value of at most `most` bits, and leaves `bound` the same whichever way its branches went.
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
    pub(crate) fn reader(&mut self) -> &mut BitReader<'a> {
        if !self.lent {
            self.overran |= self.reached() > self.reader.end;
            self.reader.position = self.reached().min(self.reader.end);
        }
        (self.bound, self.lent) = (Self::SPENT, true);
        self.reader
    }

    /// Moves the reader past what was taken, if the input held all of it.
    #[inline(always)]
    pub(crate) fn finish(self) -> Result<(), E> {
        let reached = self.reached();
        if !E::IS_PRECISE && (self.overran || reached > self.reader.end) {
            return Err(DecodeErrorKind::Truncated.into());
        }
        self.reader.position = reached;
        Ok(())
    }
}
