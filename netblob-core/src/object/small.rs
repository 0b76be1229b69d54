//! The encoding of a field that is short enough to be held in place, such as a reference or a few letters.

use super::tree::Span;
use crate::export::Export;

const BYTES: usize = 14;

/// Making, copying and dropping one allocates nothing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Small {
    /// Zero after the last bit.
    bytes: [u8; BYTES],
    bit_len: u8,
    memory: u8,
    export: Option<Export>,
}

impl Small {
    /// `None` if the encoding is too long.
    #[inline]
    pub(super) fn new(encoding: Span<'_>) -> Option<Self> {
        let extent = encoding.extent();
        if extent.bits > 8 * BYTES || extent.exports > 1 {
            return None;
        }
        let mut bytes = [0; BYTES];
        encoding.reader().read_bit_run(&mut bytes, extent.bits).ok()?;
        let (memory, export) = (extent.memory.try_into().ok()?, encoding.exports.first().cloned());
        Some(Self { bytes, bit_len: extent.bits as u8, memory, export })
    }

    #[inline]
    pub(super) fn span(&self) -> Span<'_> {
        Span::new(&self.bytes, self.bit_len.into(), self.export.as_slice(), self.memory.into())
    }
}
