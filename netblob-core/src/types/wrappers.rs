//! `Option`, `Result`, `Box` and `Arc`, which pass their keys on to what they hold.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::hint::select_unpredictable;

use crate::error::DecodeErrorKind;
use crate::hash::{hash_name, mix};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk};
use crate::state::{Kind, Number};
use crate::stream::{BitReader, CHUNK, Decoder, Encoder, Scratch, low_bits};
use crate::wire::{Blend, Put, Reaches, Size, Take, Wire};

#[diagnostic::do_not_recommend]
impl<K: Reaches, L, T: Wire<K, L>> Wire<K, L> for Option<T> {
    const WIRE_ID: u64 = mix(hash_name("Option"), &[T::WIRE_ID]);
    const WIRE_SIZE: Size = Size::variants(&[Size::exactly(0), T::WIRE_SIZE]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
        encoder.push(self.is_some().into(), 1);
        match self {
            Some(value) => value.put_wire(encoder),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn take_wire(decoder: &mut Decoder<'_, '_>) -> Take<Self> {
        if let Some((number, bits)) = const { small_number::<K, L, T>() } {
            return take_optional_number::<K, L, T>(number, bits, decoder);
        }
        Ok(if decoder.pull(1)? != 0 {
            Some(T::take_wire(decoder)?)
        } else {
            None
        })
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

/// Whether a value is present is often unpredictable, so this decodes one either way, without a branch. Zero is a
/// valid code of every number.
#[inline(always)]
fn take_optional_number<K, L, T: Wire<K, L>>(
    number: Number,
    bits: u32,
    decoder: &mut Decoder<'_, '_>,
) -> Take<Option<T>> {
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
impl<K: Reaches, L, T: Wire<K, L>, E: Wire> Wire<K, L> for Result<T, E> {
    const WIRE_ID: u64 = mix(hash_name("Result"), &[T::WIRE_ID, E::WIRE_ID]);
    const WIRE_SIZE: Size = Size::variants(&[T::WIRE_SIZE, E::WIRE_SIZE]);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
        encoder.push(self.is_err().into(), 1);
        match self {
            Ok(value) => value.put_wire(encoder),
            Err(error) => error.put_wire(encoder),
        }
    }

    #[inline]
    fn take_wire(decoder: &mut Decoder<'_, '_>) -> Take<Self> {
        Ok(match decoder.pull(1)? {
            0 => Ok(T::take_wire(decoder)?),
            _ => Err(E::take_wire(decoder)?),
        })
    }

    fn describe_wire(walk: &mut Walk) -> Summary {
        walk.variants(&[(None, &[T::describe_wire]), (None, &[E::describe_wire])])
    }

    fn round_wire(&mut self) {
        self.as_mut().map_or_else(E::round_wire, T::round_wire);
    }

    fn saturates_wire(&self) -> bool {
        self.as_ref()
            .map_or_else(E::saturates_wire, T::saturates_wire)
    }
}

/// Rounds a value that cannot be changed in place, by sending it to itself.
pub(super) fn round_by_copy<K, L, T: Wire<K, L>>(value: &mut T) {
    let mut scratch = Scratch::inline();
    if scratch
        .encode(None, |writer| T::write_wire(value, writer))
        .is_ok()
        && let Ok(copy) = T::read_wire(&mut BitReader::new(scratch.bytes()))
    {
        *value = copy;
    }
}

macro_rules! pointers {
    ($($pointer:ident: $get_mut:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: Reaches, L, T: Wire<K, L>> Wire<K, L> for $pointer<T> {
            const WIRE_ID: u64 = mix(hash_name(stringify!($pointer)), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = Size::UNKNOWN;
            const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> Put {
                encoder.writer().nested(size_of::<T>(), |writer| T::write_wire(self, writer))
            }

            fn take_wire(decoder: &mut Decoder<'_, '_>) -> Take<Self> {
                decoder.reader().nested(size_of::<T>(), T::read_wire).map(Self::new)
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
