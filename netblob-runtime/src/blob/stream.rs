//! The bytes that a split blob is cut from: its payload, then a trailer with its exports and its length in bits.
//!
//! The payload comes first, so the sender reads it in place. Names are spelled out, since parts may arrive in any order.

use netblob_core::internal::Scratch;
use netblob_core::{BitReader, RawBits};

use crate::error::Violation;
use crate::packet::exports::{self, Importer};
use crate::packet::payload::{EXPORT_BYTES, Payload};

/// The bytes of the length, which are the whole trailer of a payload without exports.
pub(super) const LENGTH_BYTES: usize = 8;

/// The most by which a stream is longer than its payload's size, which allows for exports at their longest.
pub(super) const MOST_EXTRA: usize = 16;

pub(super) fn trailer(payload: &Payload) -> Vec<u8> {
    let mut list = Scratch::default();
    if !payload.exports().is_empty() {
        list.write(|w| exports::write_list(w, payload.exports(), |_| None));
    }
    [list.bytes(), &(payload.bit_len() as u64).to_le_bytes()].concat()
}

/// Turns an assembled stream back into its payload, which must have the `size` that its parts claimed.
pub(super) fn join(mut stream: Vec<u8>, size: usize) -> Result<Payload, Violation> {
    let broken = Violation::BrokenSequence;
    let (rest, bit_len) = stream.split_last_chunk::<LENGTH_BYTES>().ok_or(broken)?;
    let bit_len = usize::try_from(u64::from_le_bytes(*bit_len)).map_err(|_| broken)?;
    let exports = match rest.get(bit_len.div_ceil(8)..).ok_or(broken)? {
        [] => Vec::new(),
        list => Importer::default().read(&mut BitReader::new(list), size / EXPORT_BYTES).map_err(|_| broken)?,
    };
    stream.truncate(bit_len.div_ceil(8));
    if let Some(last) = stream.last_mut() {
        *last &= u8::MAX >> (bit_len.wrapping_neg() % 8);
    }
    let payload = Payload::shared(RawBits::from_parts(stream, bit_len), exports);
    if payload.size() == size { Ok(payload) } else { Err(broken) }
}
