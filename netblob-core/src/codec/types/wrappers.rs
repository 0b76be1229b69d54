//! `Option`, `Result`, `Box` and `Arc`, which pass their keys on to what they hold.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::hint::select_unpredictable;

use crate::codec::{Blend, EncodeResult, PassedOn, Size, Wire};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::quantize::{Number, Problem};
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{BitReader, CHUNK, Decoder, Encoder, Failure, Scratch, low_bits};

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K, L>> Wire<K, L> for Option<T> {
    const WIRE_ID: u64 = mix(hash_name("Option"), &[T::WIRE_ID]);
    const WIRE_SIZE: Size = Size::variants(&[Size::exactly(0), T::WIRE_SIZE]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        if let Some((_, bits)) = const { small_number::<K, L, T>() }
            && let Ok(filler) = T::from_wire_words(&[0])
        {
            return put_optional_number::<K, L, T>(self, &filler, bits, encoder);
        }
        encoder.push(self.is_some().into(), 1);
        match self {
            Some(value) => value.put_wire(encoder),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        if let Some((number, bits)) = const { small_number::<K, L, T>() } {
            return take_optional_number::<K, L, T, E>(number, bits, decoder);
        }
        Ok(if decoder.pull(1)? != 0 { Some(T::take_wire(decoder)?) } else { None })
    }

    fn describe_wire(walk: &mut Walk) -> Summary {
        walk.variants(&[(None, &[]), (None, &[T::describe_wire])])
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
impl<K: PassedOn, L, T: Wire<K, L>, Error: Wire> Wire<K, L> for Result<T, Error> {
    const WIRE_ID: u64 = mix(hash_name("Result"), &[T::WIRE_ID, Error::WIRE_ID]);
    const WIRE_SIZE: Size = Size::variants(&[T::WIRE_SIZE, Error::WIRE_SIZE]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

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

    fn describe_wire(walk: &mut Walk) -> Summary {
        walk.variants(&[(None, &[T::describe_wire]), (None, &[Error::describe_wire])])
    }

    fn round_wire(&mut self) {
        self.as_mut().map_or_else(Error::round_wire, T::round_wire);
    }

    fn saturates_wire(&self) -> bool {
        self.as_ref().map_or_else(Error::saturates_wire, T::saturates_wire)
    }
}

/// Rounds a value that cannot be changed in place, by sending it to itself.
pub(super) fn round_by_copy<K, L, T: Wire<K, L>>(value: &mut T) {
    let mut scratch = Scratch::inline();
    if scratch.encode(None, |writer| T::write_wire(value, writer)).is_ok()
        && let Ok(copy) = T::read_wire(&mut BitReader::new(scratch.bytes()))
    {
        *value = copy;
    }
}

macro_rules! pointers {
    ($($pointer:ident: $get_mut:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L, T: Wire<K, L>> Wire<K, L> for $pointer<T> {
            const WIRE_ID: u64 = mix(hash_name(stringify!($pointer)), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = Size::UNKNOWN;
            const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                encoder.writer().nested(size_of::<T>(), |writer| T::write_wire(self, writer))
            }

            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(Self::new(decoder.reader().nested(size_of::<T>(), T::read_wire)?))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                T::describe_wire(walk)
            }

            fn round_wire(&mut self) {
                let get_mut: fn(&mut Self) -> Option<&mut T> = $get_mut;
                match get_mut(self) {
                    Some(value) => value.round_wire(),
                    None => round_by_copy::<K, L, Self>(self),
                }
            }

            fn saturates_wire(&self) -> bool {
                T::saturates_wire(self)
            }
        }
    )*};
}

pointers! {
    Box: |boxed| Some(boxed);
    Arc: Arc::get_mut;
}

#[diagnostic::do_not_recommend]
impl<K, T: Blend<K>> Blend<K> for Box<T> {
    fn blend(&mut self, to: &Self, t: f32) {
        T::blend(self, to, t);
    }
}
