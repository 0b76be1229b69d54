//! The index of an enum's variant, in the fewest bits that tell the variants apart.

use crate::error::DecodeErrorKind;
use crate::stream::{Decoder, Encoder, Failure, bits_for};

/// Writes `tag`, which is one of `count`.
#[inline(always)]
pub fn put_tag(encoder: &mut Encoder<'_, '_>, count: u64, tag: u64) {
    encoder.push(tag, bits_for(count.saturating_sub(1)));
}

/// Reads a tag. The caller refuses one that is `count` or more.
#[inline(always)]
pub fn take_tag<E: Failure>(decoder: &mut Decoder<'_, '_, E>, count: u64, site: &'static str) -> Result<u64, E> {
    decoder.pull(bits_for(count.saturating_sub(1))).map_err(|error| error.at(site))
}

/// The error for a tag of no variant.
#[inline(always)]
pub fn unknown_tag<T, E: Failure>(site: &'static str) -> Result<T, E> {
    Err(E::from(DecodeErrorKind::OutOfRange).at(site))
}
