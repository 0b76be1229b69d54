//! Floats: exact, or through one of the quantizers.

use super::numbers;
use crate::codec::{
    Blend, DecodeResult, EncodeResult, Keys, Params, Size, Wire, blend_angle, lerp, or_fallback, problem_of,
};
use crate::object::Kind;
use crate::quantize::{Angle, Fixed, Number, Precision, Problem, Step};
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{Decoder, Encoder, Failure};

#[derive(Clone, Copy, Debug)]
enum Quantizer {
    Exact,
    Fixed(Fixed),
    Step(Step),
    Angle(Angle),
}

/// `Result::map`, which is not `const`.
macro_rules! chosen {
    ($variant:ident($quantizer:expr)) => {
        match $quantizer {
            Ok(quantizer) => Ok(Quantizer::$variant(quantizer)),
            Err(problem) => Err(problem),
        }
    };
}

/// What `keys` make of a float type.
const fn declare(keys: Keys, precision: Precision) -> Result<Quantizer, Problem> {
    match keys {
        Keys { varint: true, .. } => Err("`varint` is for integers: give a float a `step`"),
        Keys { angle: Some(bits), .. } => chosen!(Angle(Angle::new(precision, bits.whole))),
        Keys { step: Some(step), .. } if step.real <= 0.0 || !step.real.is_finite() => {
            Err("`step` must be finite and greater than zero")
        }
        Keys { range: Some((min, max)), .. } if min.real > max.real => {
            Err("the range is empty: write the lower bound first")
        }
        Keys { range: Some((min, max)), step: Some(step), .. } => {
            chosen!(Fixed(Fixed::with_step(precision, (min.real, max.real), step.real)))
        }
        Keys { range: Some((min, max)), bits: Some(bits), .. } => match bits.within(1, 64) {
            Some(bits) => {
                chosen!(Fixed(Fixed::with_bits(precision, (min.real, max.real), bits as u32)))
            }
            None => Err("`bits` must be from 1 to the precision of this float type"),
        },
        Keys { range: Some(_), .. } => {
            Err("a float's `range` needs a precision: add `step = 0.01` or `bits = 10`, say")
        }
        Keys { bits: Some(_), .. } => Err("a float's `bits` need a range to divide: add `range = 0.0..=1.0`, say"),
        Keys { step: Some(step), .. } => chosen!(Step(Step::new(precision, step.real))),
        _ => Ok(Quantizer::Exact),
    }
}

/// A float type under the keys `P`.
trait Float<P: Params>: Copy + Into<f64> {
    const PRECISION: Precision;
    const BITS: u32;
    const DECLARED: Result<Quantizer, Problem> = declare(P::KEYS, Self::PRECISION);
    const QUANTIZER: &'static Quantizer = &or_fallback(Self::DECLARED, Quantizer::Exact);
    const NUMBER: Number = match Self::QUANTIZER {
        Quantizer::Exact => Number::Float { bits: Self::BITS },
        Quantizer::Fixed(fixed) => fixed.number(),
        Quantizer::Step(step) => step.number(),
        Quantizer::Angle(angle) => Number::Angle { bits: angle.bits },
    };

    fn narrow(value: f64) -> Self;
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;

    #[inline(always)]
    fn to_code(self) -> u64 {
        match Self::QUANTIZER {
            Quantizer::Exact => self.to_word(),
            Quantizer::Fixed(fixed) => fixed.encode(self.into()),
            Quantizer::Step(step) => step.encode(self.into()),
            Quantizer::Angle(angle) => angle.encode(self.into()),
        }
    }

    /// The codes of a vector. Those of `f32` in a range are made four at a time.
    #[inline(always)]
    fn to_codes<const N: usize>(values: &[Self; N]) -> [u64; N] {
        let mut codes = [0; N];
        for start in (0..N).step_by(4) {
            let lane = |at: usize| values[(start + at).min(N - 1)].into() as f32;
            let four = match (Self::QUANTIZER, Self::PRECISION) {
                (Quantizer::Fixed(fixed), Precision::Single) if N > 1 => {
                    fixed.encode_four([lane(0), lane(1), lane(2), lane(3)])
                }
                _ => None,
            };
            for at in start..N.min(start + 4) {
                codes[at] = four.map_or_else(|| values[at].to_code(), |four| four[at - start].into());
            }
        }
        codes
    }

    #[inline(always)]
    fn from_code(code: u64) -> Self {
        match Self::QUANTIZER {
            Quantizer::Exact => Self::from_word(code),
            Quantizer::Fixed(fixed) => Self::narrow(fixed.decode(code)),
            Quantizer::Step(step) => Self::narrow(step.decode(code)),
            Quantizer::Angle(angle) => Self::narrow(angle.decode(code)),
        }
    }
}

impl Quantizer {
    fn describe(&self, number: Number, type_bits: u32) -> Summary {
        let type_bits = u64::from(type_bits);
        match self {
            Self::Exact => numbers::describe(number, "float", &[type_bits]),
            Self::Fixed(fixed) => {
                let [min, max, step, top] = fixed.parameters();
                numbers::describe(number, "fixed", &[type_bits, min, max, step, top])
            }
            Self::Step(step) => numbers::describe(number, "step", &[type_bits, step.decode(1).to_bits()]),
            Self::Angle(angle) => numbers::describe(number, "angle", &[type_bits, angle.bits.into()]),
        }
    }

    fn saturates(&self, value: f64) -> bool {
        match self {
            Self::Exact => false,
            Self::Fixed(fixed) => !fixed.contains(value),
            Self::Step(step) => !step.contains(value),
            Self::Angle(_) => !value.is_finite(),
        }
    }
}

macro_rules! floats {
    ($($float:ident: $precision:ident, $bits:literal;)*) => {$(
        impl<P: Params> Float<P> for $float {
            const PRECISION: Precision = Precision::$precision;
            const BITS: u32 = $bits;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_bits(word as _)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<P: Params> Wire<P> for $float {
            const WIRE_ID: u64 = hash_name(stringify!($float));
            const WIRE_SIZE: Size = numbers::size(<Self as Float<P>>::NUMBER);
            const WIRE_PROBLEM: Option<Problem> = problem_of(<Self as Float<P>>::DECLARED);
            const WIRE_KIND: Kind = Kind::Numbers { lanes: 1, number: <Self as Float<P>>::NUMBER };

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                Wire::<P>::put_wire_array(&[*self], encoder)
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let [value] = Wire::<P>::take_wire_array(decoder)?;
                Ok(value)
            }

            #[inline(always)]
            fn put_wire_array<const N: usize>(items: &[Self; N], encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                numbers::put(<Self as Float<P>>::NUMBER, Float::<P>::to_codes(items), encoder);
                Ok(())
            }

            #[inline(always)]
            fn take_wire_array<E: Failure, const N: usize>(decoder: &mut Decoder<'_, '_, E>) -> Result<[Self; N], E> {
                let codes: [u64; N] = numbers::take(<Self as Float<P>>::NUMBER, decoder)?;
                let mut items = [0.0; N];
                for lane in 0..N {
                    items[lane] = Float::<P>::from_code(codes[lane]);
                }
                Ok(items)
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                <Self as Float<P>>::QUANTIZER.describe(<Self as Float<P>>::NUMBER, $bits)
            }

            #[inline]
            fn round_wire(&mut self) {
                *self = Float::<P>::from_code(Float::<P>::to_code(*self));
            }

            #[inline]
            fn saturates_wire(&self) -> bool {
                <Self as Float<P>>::QUANTIZER.saturates((*self).into())
            }

            #[inline(always)]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                words[0] = Float::<P>::to_code(*self);
                Ok(())
            }

            #[inline(always)]
            fn array_to_wire_words<const N: usize>(items: &[Self; N], words: &mut [u64]) -> EncodeResult {
                words.copy_from_slice(&Float::<P>::to_codes(items));
                Ok(())
            }

            #[inline(always)]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                Ok(Float::<P>::from_code(words[0]))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<P: Params> Blend<P> for $float {
            fn blend(&mut self, to: &Self, t: f32) {
                let blend = if P::KEYS.angle.is_some() { blend_angle } else { lerp };
                *self = blend((*self).into(), (*to).into(), t) as Self;
            }
        }
    )*};
}

floats! {
    f32: Single, 32;
    f64: Double, 64;
}
