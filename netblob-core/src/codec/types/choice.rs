//! `Option`, `Result` and `Bound`: enums that pass their keys on to what they hold.

use core::hint::select_unpredictable;
use core::mem;
use core::ops::Bound;

use super::reach::Container;
use crate::codec::{Blend, EncodeResult, PassedOn, Structure, Variant, Wire};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::quantize::{Number, Problem};
use crate::schema::{hash_name, mix};
use crate::stream::{CHUNK, Decoder, Encoder, Failure, low_bits};

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K::Inner, L>> Wire<K, L> for Option<T> {
    const WIRE_ID: u64 = mix(hash_name("Option"), &[T::WIRE_ID]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
    const WIRE_STRUCTURE: Structure = Structure::Variants(&[Variant::unnamed(&[]), Variant::unnamed(&[T::WIRE_FIELD])]);

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        if let Some((_, bits)) = const { small_number::<K::Inner, L, T>() }
            && let Ok(filler) = T::from_wire_words(&[0])
        {
            return put_optional_number::<K::Inner, L, T>(self, &filler, bits, encoder);
        }
        encoder.push(self.is_some().into(), 1);
        match self {
            Some(value) => value.put_wire(encoder),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        if let Some((number, bits)) = const { small_number::<K::Inner, L, T>() } {
            return take_optional_number::<K::Inner, L, T, E>(number, bits, decoder);
        }
        Ok(if decoder.pull(1)? != 0 { Some(T::take_wire(decoder)?) } else { None })
    }

    #[inline]
    fn swap_wire(&mut self, other: &mut Self) {
        match (self, other) {
            (Some(own), Some(other)) => own.swap_wire(other),
            (own, other) => mem::swap(own, other),
        }
    }

    fn round_wire(&mut self) {
        self.iter_mut().for_each(T::round_wire);
    }

    fn saturates_wire(&self) -> bool {
        self.iter().any(T::saturates_wire)
    }
}

/// The meaning and width of `T`, if it is one number whose `Option` fits in one load.
const fn small_number<K, L, T: Wire<K, L>>() -> Option<(Number, u32)> {
    let Kind::Numbers { lanes: 1, number } = T::WIRE_KIND else { return None };
    match number.fixed_bits() {
        Some(bits) if bits < CHUNK => Some((number, bits)),
        _ => None,
    }
}

/// Whether a value is present is often unpredictable, so a number is coded either way, without a branch. Zero is a
/// valid code of every number.
#[inline(always)]
fn put_optional_number<K, L, T: Wire<K, L>>(
    value: &Option<T>,
    filler: &T,
    bits: u32,
    encoder: &mut Encoder<'_, '_>,
) -> EncodeResult {
    let (present, mut code) = (u32::from(value.is_some()), [0]);
    // An index, because the compiler turns a plain choice of what to load back into a branch.
    [filler, value.as_ref().unwrap_or(filler)][present as usize].to_wire_words(&mut code)?;
    encoder.push_bounded(code[0] << 1 | u64::from(present), 1 + bits * present, 1 + bits);
    Ok(())
}

/// The inverse of [`put_optional_number`].
#[inline(always)]
fn take_optional_number<K, L, T: Wire<K, L>, E: Failure>(
    number: Number,
    bits: u32,
    decoder: &mut Decoder<'_, '_, E>,
) -> Result<Option<T>, E> {
    let word = decoder.peek(1 + bits);
    let present = (word & 1).wrapping_neg();
    decoder.advance(1 + (bits & present as u32), 1 + bits)?;
    let code = word >> 1 & low_bits(bits) & present;
    if !number.is_valid(code) {
        return Err(DecodeErrorKind::OutOfRange.into());
    }
    Ok(select_unpredictable(present != 0, Some(T::from_wire_words(&[code])?), None))
}

#[diagnostic::do_not_recommend]
impl<K, T: Blend<K>> Blend<K> for Option<T> {
    fn blend(&mut self, to: &Self, t: f32) {
        if let (Some(from), Some(to)) = (self, to) {
            from.blend(to, t);
        }
    }
}

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K::Inner, L>, Error: Wire> Wire<K, L> for Result<T, Error> {
    const WIRE_ID: u64 = mix(hash_name("Result"), &[T::WIRE_ID, Error::WIRE_ID]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
    const WIRE_STRUCTURE: Structure =
        Structure::Variants(&[Variant::unnamed(&[T::WIRE_FIELD]), Variant::unnamed(&[Error::WIRE_FIELD])]);

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        encoder.push(self.is_err().into(), 1);
        match self {
            Ok(value) => value.put_wire(encoder),
            Err(error) => error.put_wire(encoder),
        }
    }

    #[inline]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        Ok(match decoder.pull(1)? {
            0 => Ok(T::take_wire(decoder)?),
            _ => Err(Error::take_wire(decoder)?),
        })
    }

    fn swap_wire(&mut self, other: &mut Self) {
        match (self, other) {
            (Ok(own), Ok(other)) => own.swap_wire(other),
            (Err(own), Err(other)) => own.swap_wire(other),
            (own, other) => mem::swap(own, other),
        }
    }

    fn round_wire(&mut self) {
        self.as_mut().map_or_else(Error::round_wire, T::round_wire);
    }

    fn saturates_wire(&self) -> bool {
        self.as_ref().map_or_else(Error::saturates_wire, T::saturates_wire)
    }
}

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K::Inner, L>> Wire<K, L> for Bound<T> {
    const WIRE_ID: u64 = mix(hash_name("Bound"), &[T::WIRE_ID]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
    const WIRE_STRUCTURE: Structure = Structure::Variants(&[
        Variant::unnamed(&[]),
        Variant::unnamed(&[T::WIRE_FIELD]),
        Variant::unnamed(&[T::WIRE_FIELD]),
    ]);

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        let (tag, value) = match self {
            Self::Unbounded => (0, None),
            Self::Included(value) => (1, Some(value)),
            Self::Excluded(value) => (2, Some(value)),
        };
        encoder.push(tag, 2);
        value.map_or(Ok(()), |value| value.put_wire(encoder))
    }

    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        match decoder.pull(2)? {
            0 => Ok(Self::Unbounded),
            1 => T::take_wire(decoder).map(Self::Included),
            2 => T::take_wire(decoder).map(Self::Excluded),
            _ => Err(DecodeErrorKind::OutOfRange.into()),
        }
    }

    fn swap_wire(&mut self, other: &mut Self) {
        match (self, other) {
            (Self::Included(own), Self::Included(other)) | (Self::Excluded(own), Self::Excluded(other)) => {
                own.swap_wire(other)
            }
            (own, other) => mem::swap(own, other),
        }
    }

    fn round_wire(&mut self) {
        if let Self::Included(value) | Self::Excluded(value) = self {
            value.round_wire();
        }
    }

    fn saturates_wire(&self) -> bool {
        matches!(self, Self::Included(value) | Self::Excluded(value) if value.saturates_wire())
    }
}

impl<T> Container for Option<T> {
    type Item = T;
}

impl<T, Error> Container for Result<T, Error> {
    type Item = T;
}

impl<T> Container for Bound<T> {
    type Item = T;
}
