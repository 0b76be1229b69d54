//! Hand-written codecs.

use core::marker::PhantomData;

use super::wrappers::round_by_copy;
use crate::codec::{EncodeResult, Size, Wire};
use crate::error::{DecodeError, EncodeError};
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure};

/// A hand-written encoding of `T`.
///
/// `#[net(with = MyCodec)]` on a field uses it for that field, which may be of a foreign type.
/// `#[net(with = Self)]` beside `#[derive(NetBlob)]` uses it wherever the type is sent.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a codec for `{T}`",
    note = "`with` names a type that has `impl netblob::Codec<{T}> for {Self}`"
)]
pub trait Codec<T = Self> {
    /// Stands for the encoding in schema hashes. Change it whenever the bits change, so that
    /// peers of different versions refuse each other.
    const SCHEMA: &'static str;

    /// The most bits that [`write`](Self::write) writes, if it has a bound.
    const MAX_BITS: Option<u64> = None;

    /// Writes `value`. Equal values must give equal bits.
    ///
    /// # Errors
    ///
    /// If the value cannot be sent; see [`EncodeError::custom`].
    fn write(value: &T, writer: &mut BitWriter<'_>) -> Result<(), EncodeError>;

    /// Reads exactly the bits that [`write`](Self::write) wrote. They may come from anyone, so
    /// it must not panic.
    ///
    /// # Errors
    ///
    /// If the bits are not a value; see [`DecodeError::custom`].
    fn read(reader: &mut BitReader<'_>) -> Result<T, DecodeError>;
}

/// The encoding of a field with `with = C`.
#[derive(Debug)]
pub struct With<C: ?Sized>(PhantomData<C>);

impl<T, C: Codec<T> + ?Sized> Wire<With<C>> for T {
    const WIRE_ID: u64 = hash_name(C::SCHEMA);
    const WIRE_SIZE: Size = Size::UNKNOWN;

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        // A level of its own, so that a codec that recurses through the stream meets the limit.
        encoder.writer().nested(0, |writer| C::write(self, writer))
    }

    #[inline]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        Ok(decoder.reader().nested(0, C::read)?)
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        let named = Summary::leaf("custom", &[hash_name(C::SCHEMA)], 0);
        Summary { max_bits: C::MAX_BITS, has_exports: true, ..named }
    }

    fn round_wire(&mut self) {
        round_by_copy::<With<C>, _, Self>(self);
    }
}

/// The codec of a field whose attributes are wrong. It lets the rest of the derive go on, so that
/// the mistake gives one error; a program that uses it never compiles.
#[derive(Debug)]
pub struct Unchecked;

#[diagnostic::do_not_recommend]
impl<T> Codec<T> for Unchecked {
    const SCHEMA: &'static str = "";

    fn write(_: &T, _: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        Err(EncodeError::custom("the derive failed"))
    }

    fn read(_: &mut BitReader<'_>) -> Result<T, DecodeError> {
        Err(DecodeError::custom("the derive failed"))
    }
}
