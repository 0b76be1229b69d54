//! A blob that is sent in parts.
//!
//! ```text
//! stream = payload-bytes option(exports) zero-padding payload-bits:64
//! ```
//!
//! The payload comes first, so neither end moves it: the sender reads it in place, and the receiver truncates the
//! assembled buffer. The padding makes the stream's length the payload's size plus a constant, so that credit covers
//! the exports' memory too. Names are spelled out, since parts may arrive in any order.

use std::ops::Range;

use bitvec::vec::BitVec;
use netblob_core::{BitReader, BitWriter, RawBits};

use super::frame::BLOCK;
use crate::error::Violation;
use crate::packet::codes;
use crate::packet::exports::{self, Importer};
use crate::packet::payload::{EXPORT_BYTES, Payload};

/// What a stream holds beside the payload's size.
pub(super) const TRAILER: usize = 16;

/// Which blocks of a stream have arrived, or have been acknowledged.
pub(super) struct Blocks {
    pub(super) total: usize,
    have: BitVec,
    count: usize,
}

impl Blocks {
    pub(super) fn new(total: usize) -> Self {
        Self { total, have: BitVec::repeat(false, total.div_ceil(BLOCK)), count: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.have.len()
    }

    pub(super) fn insert(&mut self, blocks: Range<usize>) {
        self.count += self.have[blocks.clone()].count_zeros();
        self.have[blocks].fill(true);
    }

    pub(super) fn is_complete(&self) -> bool {
        self.count == self.have.len()
    }

    /// What is left of a range from its first missing block on.
    pub(super) fn missing(&self, blocks: Range<usize>) -> Option<Range<usize>> {
        Some(blocks.start + self.have[blocks.clone()].first_zero()?..blocks.end)
    }

    /// The payload's bytes that are here, and in all.
    pub(super) fn progress(&self) -> (usize, usize) {
        let size = self.total.saturating_sub(TRAILER);
        ((self.count * BLOCK).min(size), size)
    }
}

pub(super) struct Split {
    trailer: Vec<u8>,
    pub(super) transfer: u16,
    /// The first block that has never been sent.
    pub(super) next: usize,
    pub(super) acked: Blocks,
}

impl Split {
    pub(super) fn new(payload: &Payload, transfer: u16) -> Self {
        let total = payload.size() + TRAILER;
        let mut trailer = vec![0; total - payload.bytes().len()];
        let list_len = trailer.len() - 8;
        let (list, bit_len) = trailer.split_at_mut(list_len);
        bit_len.copy_from_slice(&(payload.bit_len() as u64).to_le_bytes());
        let mut w = BitWriter::new(list);
        let exports = Some(payload.exports()).filter(|exports| !exports.is_empty());
        codes::write_option(&mut w, exports, |w, exports| exports::write_list(w, exports, |_| None));
        let written = w.finish();
        debug_assert!(written.is_ok(), "a payload's size allows for its exports at their longest");
        Self { trailer, transfer, next: 0, acked: Blocks::new(total) }
    }

    pub(super) fn write(&self, w: &mut BitWriter<'_>, payload: &Payload, bytes: Range<usize>) {
        let seam = payload.bytes().len();
        w.write_bytes(&payload.bytes()[bytes.start.min(seam)..bytes.end.min(seam)]);
        w.write_bytes(&self.trailer[bytes.start.saturating_sub(seam)..bytes.end.saturating_sub(seam)]);
    }
}

/// Turns an assembled stream back into its payload.
pub(super) fn join(mut stream: Vec<u8>) -> Result<Payload, Violation> {
    let broken = Violation::BrokenSequence;
    let (rest, bit_len) = stream.split_last_chunk().ok_or(broken)?;
    let bit_len = usize::try_from(u64::from_le_bytes(*bit_len)).map_err(|_| broken)?;
    let list = rest.get(bit_len.div_ceil(8)..).ok_or(broken)?;
    let exports =
        codes::read_option(&mut BitReader::new(list), |r| Importer::default().read(r, list.len() / EXPORT_BYTES));
    let exports = exports.map_err(|_| broken)?.unwrap_or_default();
    let total = stream.len();
    stream.truncate(bit_len.div_ceil(8));
    if let Some(last) = stream.last_mut() {
        *last &= u8::MAX >> (bit_len.wrapping_neg() % 8);
    }
    let payload = Payload::shared(RawBits::from_parts(stream, bit_len), exports);
    if payload.size() + TRAILER == total { Ok(payload) } else { Err(broken) }
}
