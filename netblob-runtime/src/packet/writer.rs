//! A data packet while it is being written.

use netblob_core::internal::Export;
use netblob_core::{BitWriter, Checkpoint};

use super::exports::Exporter;
use super::section::Section;

/// Room for the bits that close the last section and the packet.
const CLOSING_BITS: usize = 4;

/// The bytes that a connection may send now, which may be more than one packet holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance {
    pub(crate) ordinary: usize,
    /// With the overdraft that urgent blobs get.
    pub(crate) urgent: usize,
}

/// How a turn at writing ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TurnEnd {
    /// The turn or the allowance is used up, and there may be more to write.
    More,
    /// There is nothing more that may be sent now.
    Done,
    /// The next item needs a new packet.
    PacketFull,
}

pub(crate) struct Packet<'a> {
    pub(crate) w: BitWriter<'a>,
    names: &'a mut Exporter,
    /// The buffer's length in bytes.
    size: usize,
    /// In bits. An item that starts within it may end past it.
    allowance: usize,
    has_content: bool,
    /// The last section is a list that lacks its closing bit.
    list_is_open: bool,
}

/// A point to return to if an item does not fit.
pub(crate) struct Undo {
    bits: Checkpoint,
    names: usize,
    list_is_open: bool,
}

impl<'a> Packet<'a> {
    /// A packet with no allowance yet.
    pub(crate) fn new(buffer: &'a mut [u8], names: &'a mut Exporter) -> Self {
        Self {
            size: buffer.len(),
            w: BitWriter::new(buffer),
            names,
            allowance: 0,
            has_content: false,
            list_is_open: false,
        }
    }

    #[inline]
    pub(crate) fn allow(&mut self, bytes: usize) {
        self.allowance = bytes.saturating_mul(8);
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Whether the packet holds anything that the peer must acknowledge.
    #[inline]
    pub(crate) fn has_content(&self) -> bool {
        self.has_content
    }

    /// Closes the last section, and starts one that has no closing bit.
    #[inline]
    pub(crate) fn begin_section(&mut self, section: Section) {
        if std::mem::take(&mut self.list_is_open) {
            self.w.write_bool(false);
        }
        section.write(&mut self.w);
    }

    /// Starts a section whose further items each follow a set bit.
    #[inline]
    pub(crate) fn begin_list(&mut self, section: Section) {
        self.begin_section(section);
        self.list_is_open = true;
    }

    /// Writes a list of references and names that is not empty.
    pub(crate) fn write_exports(&mut self, exports: &[Export]) {
        self.names.write(&mut self.w, exports);
    }

    #[inline]
    pub(crate) fn begin_item(&self) -> Undo {
        Undo { bits: self.w.checkpoint(), names: self.names.checkpoint(), list_is_open: self.list_is_open }
    }

    /// Keeps the item if it fits with `spare` bits left, and else takes it back. Says which.
    #[inline]
    pub(crate) fn end_item(&mut self, undo: Undo, spare: usize) -> bool {
        let fits = self.w.bit_len() + spare + CLOSING_BITS <= self.size * 8;
        if fits {
            self.has_content = true;
        } else {
            self.undo(undo);
        }
        fits
    }

    pub(crate) fn undo(&mut self, undo: Undo) {
        self.w.rollback(undo.bits);
        self.names.rollback(undo.names);
        self.list_is_open = undo.list_is_open;
    }

    /// Whether another item may start. The first always may, so that any rate makes progress.
    #[inline]
    pub(crate) fn has_allowance(&self) -> bool {
        self.w.bit_len() < self.allowance || (!self.has_content && self.allowance > 0)
    }

    /// Whether another item may start in a turn that ends at this bit.
    #[inline]
    pub(crate) fn turn_goes_on(&self, turn_end: usize) -> bool {
        self.w.bit_len() < turn_end && self.has_allowance()
    }

    /// The bits left in the buffer.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        (self.size * 8).saturating_sub(self.w.bit_len() + CLOSING_BITS)
    }

    /// The bits left of the allowance.
    #[inline]
    pub(crate) fn allowance(&self) -> usize {
        self.allowance.saturating_sub(self.w.bit_len())
    }

    /// The bit up to which items surely fit the buffer, the allowance, and a turn that ends at `turn_end`.
    #[inline]
    pub(crate) fn limit(&self, turn_end: usize) -> usize {
        turn_end.min(self.w.bit_len() + self.room().min(self.allowance()))
    }
}
