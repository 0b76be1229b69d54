//! A payload that is already serialized.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use bitvec::vec::BitVec;

/// A string of bits that is sent as it is. Clones share the buffer.
///
/// A blob whose only sent field is a `RawBits` is split and assembled without being serialized.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct RawBits {
    bytes: Arc<Vec<u8>>,
    bit_len: usize,
}

impl RawBits {
    /// Keeps the first `bit_len` bits of `bytes`, or all of them if there are fewer.
    pub fn from_parts(mut bytes: Vec<u8>, bit_len: usize) -> Self {
        let bit_len = bit_len.min(bytes.len().saturating_mul(8));
        bytes.truncate(bit_len.div_ceil(8));
        if let Some(partial) = bytes.get_mut(bit_len / 8) {
            *partial &= (1 << (bit_len % 8)) - 1;
        }
        Self { bytes: Arc::new(bytes), bit_len }
    }

    /// The bits, lowest first, with the last byte padded by zeros.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The number of bits.
    pub fn bit_len(&self) -> usize {
        self.bit_len
    }
}

impl From<Vec<u8>> for RawBits {
    fn from(bytes: Vec<u8>) -> Self {
        Self::from_parts(bytes, usize::MAX)
    }
}

impl From<BitVec<u8>> for RawBits {
    fn from(mut bits: BitVec<u8>) -> Self {
        bits.force_align();
        let bit_len = bits.len();
        Self::from_parts(bits.into_vec(), bit_len)
    }
}

impl From<RawBits> for BitVec<u8> {
    fn from(raw: RawBits) -> Self {
        let mut bits = Self::from_vec(Arc::unwrap_or_clone(raw.bytes));
        bits.truncate(raw.bit_len);
        bits
    }
}

impl fmt::Debug for RawBits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawBits({} bits)", self.bit_len)
    }
}
