//! The index of an enum's variant, in the fewest bits that tell the variants apart.

use super::Take;
use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{Decoder, Encoder, bits_for};

/// Writes `tag`, which is one of `count`.
#[inline(always)]
pub fn put_tag(encoder: &mut Encoder<'_, '_>, count: u64, tag: u64) {
    encoder.push(tag, bits_for(count.saturating_sub(1)));
}

/// Reads a tag. The caller refuses one that is `count` or more.
#[inline(always)]
pub fn take_tag(decoder: &mut Decoder<'_, '_>, count: u64, site: &'static str) -> Take<u64> {
    decoder
        .pull(bits_for(count.saturating_sub(1)))
        .map_err(|error| error.at(site))
}

/// The error for a tag of no variant.
#[inline(always)]
pub fn unknown_tag<T>(site: &'static str) -> Take<T> {
    Err(DecodeError::from(DecodeErrorKind::OutOfRange).at(site))
}
