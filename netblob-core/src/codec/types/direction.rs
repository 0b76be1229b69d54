//! Arrays of floats as rotations and as unit vectors.

use super::numbers;
use crate::codec::{
    Blend, Declares, DecodeResult, EncodeResult, Size, UnitQuaternion, UnitVector, Wire, blend_rotation, blend_unit,
    or_fallback, problem_of,
};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::quantize::{Normal, Number, Problem, Rotation};
use crate::schema::{Summary, Walk};
use crate::stream::{Decoder, Encoder, Failure};

/// The quantizers that the keys of a field give.
trait Direction<const FIELD: usize>: Declares<FIELD> {
    const BITS: Result<u32, Problem> = match Self::KEYS.bits {
        Some(bits) if bits.within(2, 20).is_some() => Ok(bits.whole as u32),
        _ => Err("a `rotation` or `normal` takes from 2 to 20 `bits`; 10 suits most"),
    };
    const ROTATION: Rotation = Rotation::new(or_fallback(Self::BITS, 2));
    const NORMAL: Normal = Normal::new(or_fallback(Self::BITS, 2));
    const NORMAL_LANE: Number = Number::Integer { min: 0, max: Self::NORMAL.top() };
}

impl<T: Declares<FIELD>, const FIELD: usize> Direction<FIELD> for T {}

/// Casts each lane. `array::map` is not reliably inlined.
macro_rules! cast {
    ($lanes:expr, [$($lane:ident),*] as $float:ty) => {{
        let [$($lane),*] = $lanes;
        [$($lane as $float),*]
    }};
}

macro_rules! directions {
    ($($float:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Declares<FIELD>, const FIELD: usize> Wire<UnitQuaternion<T, FIELD>> for [$float; 4] {
            const WIRE_ID: u64 = <Self as Wire>::WIRE_ID;
            const WIRE_SIZE: Size = Size::exactly(T::ROTATION.code_bits());
            const WIRE_PROBLEM: Option<Problem> = problem_of(T::BITS);
            const WIRE_KIND: Kind = Kind::Rotation(T::ROTATION);

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                let code = T::ROTATION.encode(cast!(*self, [x, y, z, w] as f32));
                encoder.push(code, T::ROTATION.code_bits());
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let code = decoder.pull(T::ROTATION.code_bits())?;
                if !T::ROTATION.is_valid(code) {
                    return Err(DecodeErrorKind::OutOfRange.into());
                }
                Ok(cast!(T::ROTATION.decode(code), [x, y, z, w] as $float))
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                let rotation = T::ROTATION;
                Summary::leaf("rotation", &[rotation.bits().into()], rotation.code_bits().into())
            }

            fn round_wire(&mut self) {
                let code = T::ROTATION.encode(cast!(*self, [x, y, z, w] as f32));
                *self = cast!(T::ROTATION.decode(code), [x, y, z, w] as $float);
            }

            fn saturates_wire(&self) -> bool {
                has_no_direction(self)
            }

            #[inline(always)]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                words[0] = T::ROTATION.encode(cast!(*self, [x, y, z, w] as f32));
                Ok(())
            }

            #[inline(always)]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                Ok(cast!(T::ROTATION.decode(words[0]), [x, y, z, w] as $float))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Declares<FIELD>, const FIELD: usize> Wire<UnitVector<T, FIELD>> for [$float; 3] {
            const WIRE_ID: u64 = <Self as Wire>::WIRE_ID;
            const WIRE_SIZE: Size = numbers::size(T::NORMAL_LANE).times(2);
            const WIRE_PROBLEM: Option<Problem> = problem_of(T::BITS);
            const WIRE_KIND: Kind = Kind::Numbers { lanes: 2, number: T::NORMAL_LANE };

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                numbers::put(T::NORMAL_LANE, T::NORMAL.encode(self.map(f64::from)), encoder);
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let codes = numbers::take(T::NORMAL_LANE, decoder)?;
                Ok(cast!(T::NORMAL.decode(codes), [x, y, z] as $float))
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                let bits = or_fallback(T::BITS, 2).into();
                Summary::leaf("normal", &[bits], 2 * bits)
            }

            fn round_wire(&mut self) {
                let codes = T::NORMAL.encode(self.map(f64::from));
                *self = cast!(T::NORMAL.decode(codes), [x, y, z] as $float);
            }

            fn saturates_wire(&self) -> bool {
                has_no_direction(self)
            }

            #[inline(always)]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                words.copy_from_slice(&T::NORMAL.encode(self.map(f64::from)));
                Ok(())
            }

            #[inline(always)]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                Ok(cast!(T::NORMAL.decode([words[0], words[1]]), [x, y, z] as $float))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T, const FIELD: usize> Blend<UnitQuaternion<T, FIELD>> for [$float; 4] {
            fn blend(&mut self, to: &Self, t: f32) {
                let blended = blend_rotation(self.map(f64::from), to.map(f64::from), t);
                *self = cast!(blended, [x, y, z, w] as $float);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T, const FIELD: usize> Blend<UnitVector<T, FIELD>> for [$float; 3] {
            fn blend(&mut self, to: &Self, t: f32) {
                let blended = blend_unit(self.map(f64::from), to.map(f64::from), t);
                *self = cast!(blended, [x, y, z] as $float);
            }
        }
    )*};
}

directions!(f32 f64);

fn has_no_direction<F: Copy + Into<f64>>(lanes: &[F]) -> bool {
    !lanes.iter().map(|&lane| lane.into().abs()).sum::<f64>().is_normal()
}
