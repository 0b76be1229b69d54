//! A data packet while it is being written.

use netblob_core::BitWriter;

/// Room for the bits that close the open lists and mark the remaining sections as empty.
const CLOSING_BITS: usize = 8;

pub(crate) struct Packet<'a> {
    pub(crate) w: BitWriter<'a>,
    /// The buffer's length in bytes.
    pub(crate) size: usize,
    /// The budget, in bits. An item that starts within it may end past it.
    allowance: usize,
    /// Whether the packet holds anything that the peer must acknowledge.
    pub(crate) has_content: bool,
    /// The link seems dead, so this is the tick's only packet.
    pub(crate) is_probe: bool,
}

impl<'a> Packet<'a> {
    pub(crate) fn new(buffer: &'a mut [u8], allowance: usize, is_probe: bool) -> Self {
        Self {
            size: buffer.len(),
            w: BitWriter::new(buffer),
            allowance: allowance.saturating_mul(8),
            has_content: false,
            is_probe,
        }
    }

    /// Whether what has been written can stay.
    #[inline]
    pub(crate) fn fits(&self) -> bool {
        self.w.bit_len() + CLOSING_BITS <= self.size * 8
    }

    /// Whether the budget allows another item. The first always goes, so that any budget makes progress.
    #[inline]
    pub(crate) fn has_allowance(&self) -> bool {
        self.w.bit_len() < self.allowance || (!self.has_content && self.allowance > 0)
    }

    /// The bits left in the buffer.
    pub(crate) fn room(&self) -> usize {
        (self.size * 8).saturating_sub(self.w.bit_len() + CLOSING_BITS)
    }

    /// The bits left in the budget, which may be more than this packet holds.
    pub(crate) fn allowance(&self) -> usize {
        self.allowance.saturating_sub(self.w.bit_len())
    }
}
