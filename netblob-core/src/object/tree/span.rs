//! A piece of an encoding that lies in one buffer.

use crate::export::Export;
use crate::stream::{BitReader, BitWriter, CHUNK, Scratch, low_bits, short_word};

/// The bits `start..end` of `bytes`, and the exports that go with them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    bytes: &'a [u8],
    start: usize,
    end: usize,
    pub(crate) exports: &'a [Export],
    /// What decoding it counts against the allocation budget.
    pub(crate) memory: usize,
}

/// How much of an encoding there is in a value, or before a point.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub(crate) bits: usize,
    pub(crate) exports: usize,
    pub(crate) memory: usize,
}

impl Extent {
    /// All that `reader` has read.
    #[inline]
    pub(super) fn read_by(reader: &BitReader<'_>) -> Self {
        Self { bits: reader.position(), exports: reader.imported().len(), memory: reader.charged() }
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        let memory = self.memory.saturating_add(other.memory);
        Self { bits: self.bits + other.bits, exports: self.exports + other.exports, memory }
    }

    #[inline]
    pub(super) fn minus(self, other: Self) -> Self {
        let memory = self.memory.saturating_sub(other.memory);
        Self { bits: self.bits - other.bits, exports: self.exports - other.exports, memory }
    }
}

impl<'a> Span<'a> {
    /// The first `bit_len` bits of `bytes`.
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], bit_len: usize, exports: &'a [Export], memory: usize) -> Self {
        Self { bytes, start: 0, end: bit_len, exports, memory }
    }

    pub(crate) fn of_scratch(scratch: &'a Scratch, memory: usize) -> Self {
        Self::new(scratch.bytes(), scratch.bit_len(), scratch.exports(), memory)
    }

    /// What `reader` read between two points.
    pub(super) fn read_by(reader: &'a BitReader<'_>, from: Extent, to: Extent) -> Self {
        let exports = &reader.imported()[from.exports..to.exports];
        Self { bytes: reader.input().0, start: from.bits, end: to.bits, exports, memory: to.minus(from).memory }
    }

    /// What `reader` has yet to read.
    pub(super) fn ahead_of(reader: &'a BitReader<'_>) -> Self {
        let (bytes, end) = reader.input();
        Self { bytes, start: reader.position(), end, exports: reader.pending_imports(), memory: 0 }
    }

    #[inline]
    pub(crate) fn extent(self) -> Extent {
        Extent { bits: self.end - self.start, exports: self.exports.len(), memory: self.memory }
    }

    /// The same bits, with other exports.
    pub(super) fn with_exports(self, exports: &'a [Export]) -> Self {
        Self { exports, ..self }
    }

    /// The piece between two points, which count from the start of this one.
    #[inline]
    pub(super) fn slice(self, from: Extent, to: Extent) -> Self {
        Self {
            bytes: self.bytes,
            start: self.start + from.bits,
            end: self.start + to.bits,
            exports: &self.exports[from.exports..to.exports],
            memory: to.minus(from).memory,
        }
    }

    /// A trusted reader of it. One without exports has its references and names in its bits, if it has any.
    #[inline]
    pub(crate) fn reader(self) -> BitReader<'a> {
        let mut reader = BitReader::with_bit_len(self.bytes, self.end);
        reader.position = self.start;
        reader.trust();
        if !self.exports.is_empty() {
            reader.borrow_imports(self.exports);
        }
        reader
    }

    /// Appends the bits, without the exports.
    pub(super) fn write_bits(self, writer: &mut BitWriter<'_>) {
        let aligned = self.start.next_multiple_of(8).min(self.end);
        writer.write_bits(self.word(0), (aligned - self.start) as u32);
        writer.write_bit_run(&self.bytes[aligned / 8..], self.end - aligned);
    }

    /// The 56 bits or more from `offset` on. Those past the end mean nothing.
    #[inline]
    pub(super) fn word(self, offset: usize) -> u64 {
        let at = self.start + offset;
        let rest = self.bytes.get(at / 8..).unwrap_or_default();
        rest.first_chunk().map_or_else(|| short_word(rest), |word| u64::from_le_bytes(*word)) >> (at % 8)
    }

    /// A digest of its length and its first few words.
    pub(super) fn fingerprint(self) -> u64 {
        let len = self.extent().bits;
        let words =
            (0..len).step_by(WORD_BITS).take(8).map(|at| self.word(at) & low_bits((len - at).min(WORD_BITS) as u32));
        words.fold(len as u64, |digest, word| digest.rotate_left(19) ^ word)
    }

    /// What follows `prefix`, if this starts with it.
    #[inline]
    pub(super) fn strip_prefix(self, prefix: Span<'_>) -> Option<Self> {
        let len = prefix.extent();
        let fits = len.bits <= self.extent().bits && self.exports.starts_with(prefix.exports);
        (fits && same_bits(self, prefix, len.bits)).then(|| self.slice(len, self.extent()))
    }
}

const WORD_BITS: usize = CHUNK as usize;

/// Whether the first `len` bits of two spans are equal.
#[inline]
fn same_bits(a: Span<'_>, b: Span<'_>, len: usize) -> bool {
    let same_word = |at: usize| (a.word(at) ^ b.word(at)) & low_bits((len - at).min(WORD_BITS) as u32) == 0;
    // Most spans that differ do so at once.
    if len <= WORD_BITS || !same_word(0) {
        return same_word(0);
    }
    let compared = if b.start.is_multiple_of(8) { same_blocks(a, b, len) } else { Some(0) };
    compared.is_some_and(|compared| (compared..len).step_by(WORD_BITS).all(same_word))
}

/// Compares whole blocks, in a loop that the compiler vectorizes, and gives how many bits that covered if all are equal.
/// Every capture compares the whole field, so this is most of what it costs beside encoding.
fn same_blocks(shifted: Span<'_>, aligned: Span<'_>, len: usize) -> Option<usize> {
    const BLOCK: usize = 64;
    // The last byte is left out, as each word also reads the byte after it.
    let bytes = (len / 8 - 1) / BLOCK * BLOCK;
    let (first, shift) = (shifted.start / 8, shifted.start % 8);
    let [lows, highs, expected] =
        [&shifted.bytes[first..], &shifted.bytes[first + 1..], &aligned.bytes[aligned.start / 8..]]
            .map(|from| from[..bytes].as_chunks::<BLOCK>().0);
    let word = |block: &[u8; BLOCK], index: usize| u64::from_le_bytes(block.as_chunks().0[index]);
    let mut blocks = lows.iter().zip(highs).zip(expected);
    let equal = blocks.all(|((low, high), expected)| {
        let difference = |at| (word(low, at) >> shift | word(high, at) << (8 - shift)) ^ word(expected, at);
        (0..BLOCK / 8).fold(0, |all, at| all | difference(at)) == 0
    });
    equal.then_some(bytes * 8)
}
