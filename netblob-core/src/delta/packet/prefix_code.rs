//! A canonical prefix code, as DEFLATE assigns them, made from the lengths of its codes at compile time.

use crate::codec::DecodeResult;
use crate::stream::{BitReader, Code};

const LONGEST: u8 = 8;
const MOST_SYMBOLS: usize = 32;

pub(super) struct PrefixCode {
    /// By symbol: the bits and their number.
    codes: [(u8, u8); MOST_SYMBOLS],
    /// By the next byte of input: the symbol that it starts with, and the length of its code.
    symbols: [(u8, u8); 1 << LONGEST],
}

impl PrefixCode {
    /// Takes one digit for each symbol. The codes must use up all strings of bits, so that any input is a symbol.
    pub(super) const fn new(lengths: &str) -> Self {
        let lengths = lengths.as_bytes();
        let mut this = Self { codes: [(0, 0); _], symbols: [(0, 0); _] };
        // The next code, with its first bit as the highest of a byte.
        let mut next: usize = 0;
        let mut turn = 0;
        while turn < LONGEST as usize * lengths.len() {
            let (len, symbol) = ((turn / lengths.len()) as u8 + 1, turn % lengths.len());
            if lengths[symbol] == b'0' + len {
                this.assign(symbol, (next as u8).reverse_bits(), len);
                next += 1 << (LONGEST - len);
            }
            turn += 1;
        }
        assert!(next == 1 << LONGEST, "the lengths are not those of a complete code");
        this
    }

    const fn assign(&mut self, symbol: usize, bits: u8, len: u8) {
        self.codes[symbol] = (bits, len);
        let mut input = bits as usize;
        while input < self.symbols.len() {
            self.symbols[input] = (symbol as u8, len);
            input += 1 << len;
        }
    }

    #[inline(always)]
    pub(super) fn code(&self, symbol: u32) -> Code {
        let (bits, len) = self.codes[symbol as usize % MOST_SYMBOLS];
        Code::new(bits.into(), len.into())
    }

    #[inline(always)]
    pub(super) fn read(&self, r: &mut BitReader<'_>) -> DecodeResult<u32> {
        let (symbol, len) = self.symbols[r.peek() as u8 as usize];
        r.skip_bits(len.into())?;
        Ok(symbol.into())
    }
}
