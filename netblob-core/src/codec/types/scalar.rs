//! Small values that are built on the integers.

use core::marker::PhantomData;
use core::num::NonZero;
use core::time::Duration;

use super::integer::{Integer, out_of_range};
use super::numbers;
use crate::codec::{DecodeResult, EncodeResult, Params, Size, Wire};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::quantize::{Number, Problem};
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure, varint_bits};

#[diagnostic::do_not_recommend]
impl Wire for bool {
    const WIRE_ID: u64 = hash_name("bool");
    const WIRE_SIZE: Size = Size::exactly(1);
    const WIRE_KIND: Kind = Kind::Numbers { lanes: 1, number: Number::Integer { min: 0, max: 1 } };

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        encoder.push((*self).into(), 1);
        Ok(())
    }

    #[inline(always)]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        Ok(decoder.pull(1)? != 0)
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        Summary::leaf("bool", &[], 1)
    }

    #[inline(always)]
    fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
        words[0] = (*self).into();
        Ok(())
    }

    #[inline(always)]
    fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
        Ok(words[0] != 0)
    }
}

const CHAR_BITS: u32 = 21;

#[diagnostic::do_not_recommend]
impl Wire for char {
    const WIRE_ID: u64 = hash_name("char");
    const WIRE_SIZE: Size = Size::exactly(CHAR_BITS);

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        encoder.push((*self).into(), CHAR_BITS);
        Ok(())
    }

    #[inline(always)]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        Self::from_u32(decoder.pull(CHAR_BITS)? as u32).ok_or_else(|| DecodeErrorKind::OutOfRange.into())
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        Summary::leaf("char", &[], CHAR_BITS.into())
    }
}

const NANOS_BITS: u32 = 30;

#[diagnostic::do_not_recommend]
impl Wire for Duration {
    const WIRE_ID: u64 = hash_name("Duration");
    const WIRE_SIZE: Size = Size::between(varint_bits(0) + NANOS_BITS, varint_bits(u64::MAX) + NANOS_BITS);

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        encoder.writer().write_varint(self.as_secs());
        encoder.push(self.subsec_nanos().into(), NANOS_BITS);
        Ok(())
    }

    #[inline]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let seconds = decoder.reader().read_varint()?;
        let [nanos] = numbers::take(Number::Integer { min: 0, max: 999_999_999 }, decoder)?;
        Ok(Self::new(seconds, nanos as u32))
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        Summary::leaf("duration", &[], <Self as Wire>::WIRE_SIZE.max)
    }
}

macro_rules! empty {
    ($($name:literal: [$($generics:tt)*] $empty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Wire for $empty {
            const WIRE_ID: u64 = hash_name($name);
            const WIRE_SIZE: Size = Size::exactly(0);

            #[inline(always)]
            fn put_wire(&self, _: &mut Encoder<'_, '_>) -> EncodeResult {
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(_: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(Self::default())
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                walk.fields(&[])
            }
        }
    )*};
}

empty! {
    "()": [] ();
    "PhantomData": [T: ?Sized] PhantomData<T>;
}

macro_rules! non_zero {
    ($($int:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Params> Wire<P> for NonZero<$int> {
            const WIRE_ID: u64 = mix(hash_name("NonZero"), &[<$int as Wire>::WIRE_ID]);
            const WIRE_SIZE: Size = <$int as Wire<P>>::WIRE_SIZE;
            const WIRE_PROBLEM: Option<Problem> = <$int as Wire<P>>::WIRE_PROBLEM;

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                Wire::<P>::put_wire(&self.get(), encoder)
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Self::new(Wire::<P>::take_wire(decoder)?)
                    .ok_or_else(|| DecodeErrorKind::OutOfRange.into())
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                Summary::leaf("nonzero", &[], 0).then(<$int as Wire<P>>::describe_wire(walk), 1)
            }
        }
    )*};
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// Whether the keys hold a 128-bit integer to the values of a 64-bit one.
const fn is_narrowed<P: Params>() -> bool {
    P::KEYS.range.is_some() || P::KEYS.bits.is_some()
}

/// A 128-bit integer is a 64-bit one if its keys narrow it, and else two halves, low first.
macro_rules! wide {
    ($($int:ident as $narrow:ident, $fold:expr, $unfold:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Params> Wire<P> for $int {
            const WIRE_ID: u64 = hash_name(stringify!($int));
            const WIRE_SIZE: Size = match is_narrowed::<P>() {
                true => <$narrow as Wire<P>>::WIRE_SIZE,
                false => <[u64; 2] as Wire<P>>::WIRE_SIZE,
            };
            const WIRE_PROBLEM: Option<Problem> = <$narrow as Wire<P>>::WIRE_PROBLEM;

            #[inline]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                if is_narrowed::<P>() {
                    let narrow = $narrow::try_from(*self).map_err(|_| {
                        let value = i128::try_from(*self).unwrap_or(i128::MAX);
                        out_of_range(value, <$narrow as Integer<P>>::NUMBER)
                    })?;
                    return Wire::<P>::put_wire(&narrow, encoder);
                }
                let bits: u128 = $fold(*self);
                Wire::<P>::put_wire(&[bits as u64, (bits >> 64) as u64], encoder)
            }

            #[inline]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                if is_narrowed::<P>() {
                    return <$narrow as Wire<P>>::take_wire(decoder).map(Self::from);
                }
                let [low, high]: [u64; 2] = Wire::<P>::take_wire(decoder)?;
                Ok($unfold(u128::from(low) | u128::from(high) << 64))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                let parts = match is_narrowed::<P>() {
                    true => <$narrow as Wire<P>>::describe_wire(walk),
                    false => <[u64; 2] as Wire<P>>::describe_wire(walk),
                };
                Summary::leaf(stringify!($int), &[], 0).then(parts, 1)
            }
        }
    )*};
}

wide! {
    u128 as u64, core::convert::identity, core::convert::identity;
    i128 as i64,
        |value: i128| ((value << 1) ^ (value >> 127)) as u128,
        |bits: u128| (bits >> 1) as i128 ^ -((bits & 1) as i128);
}
