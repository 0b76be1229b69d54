//! Integers of up to 64 bits: exact, in a range, or as varints.

use alloc::vec::Vec;

use super::numbers;
use crate::codec::{DecodeResult, EncodeResult, Keys, Params, Size, Wire, or_fallback, problem_of};
use crate::error::{DecodeErrorKind, EncodeError, EncodeErrorKind};
use crate::object::Kind;
use crate::quantize::{Number, Problem};
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{BitReader, BitWriter, Decoder, Encoder, Failure, low_bits};

/// Every value of an integer of this width.
const fn all_values(bits: u32, signed: bool) -> (i128, i128) {
    let min = if signed { -(1 << (bits - 1)) } else { 0 };
    (min, min + low_bits(bits) as i128)
}

const fn between((min, max): (i128, i128)) -> Number {
    Number::Integer { min, max: (max - min) as u64 }
}

/// What `keys` make of an integer type.
const fn declare(keys: Keys, bits: u32, signed: bool) -> Result<Number, Problem> {
    let (least, most) = all_values(bits, signed);
    match keys {
        Keys { step: Some(_), .. } => Err("`step` is for floats: give an integer `range` or `bits`"),
        Keys { angle: Some(_), .. } => Err("`angle` is for floats: give an integer `range` or `bits`"),
        Keys { range: Some(_), bits: Some(_), .. } => {
            Err("an integer's `range` already decides its width: remove `bits`")
        }
        Keys { range: Some((min, max)), .. } => match (min.within(least, most), max.within(least, most)) {
            (Some(min), Some(max)) if min <= max => Ok(between((min, max))),
            (Some(_), Some(_)) => Err("the range is empty: write the lower bound first"),
            _ => Err("the bounds of `range` must be whole numbers that this integer type can hold"),
        },
        Keys { bits: Some(declared), .. } => match declared.within(1, bits as i128) {
            Some(declared) => Ok(between(all_values(declared as u32, signed))),
            None => Err("`bits` must be from 1 to the width of this integer type, and at most 64"),
        },
        Keys { varint: true, .. } => Ok(Number::Varint { bits, signed }),
        _ => Ok(between((least, most))),
    }
}

#[cold]
#[inline(never)]
pub(super) fn out_of_range(value: i128, number: Number) -> EncodeError {
    let (min, max) = match number {
        Number::Integer { min, max } => (min, min + i128::from(max)),
        _ => (0, 0),
    };
    EncodeErrorKind::OutOfRange { value, min, max }.into()
}

/// An integer type under the keys `P`.
pub(super) trait Integer<P: Params>: Copy + TryFrom<i128> {
    const BITS: u32;
    const SIGNED: bool;
    const DECLARED: Result<Number, Problem> = declare(P::KEYS, Self::BITS, Self::SIGNED);
    const NUMBER: Number = or_fallback(Self::DECLARED, between(all_values(Self::BITS, Self::SIGNED)));
    /// Whether the code is the value's own byte, so that a run of them can be copied.
    const IS_BYTE: bool = matches!(Self::NUMBER, Number::Integer { min: 0, max: 255 });

    fn widen(self) -> i128;

    #[inline(always)]
    fn to_code(self) -> Result<u64, EncodeError> {
        let Number::Integer { min, max } = Self::NUMBER else {
            return Ok(self.widen() as u64);
        };
        let code = (self.widen() as u64).wrapping_sub(min as u64);
        if code <= max { Ok(code) } else { Err(out_of_range(self.widen(), Self::NUMBER)) }
    }

    /// Fails only where `usize` is narrower than the sender's.
    #[inline(always)]
    fn from_code(code: u64) -> DecodeResult<Self> {
        let bits = match Self::NUMBER {
            Number::Integer { min, .. } => code.wrapping_add(min as u64),
            _ => code,
        };
        let value = if Self::SIGNED { i128::from(bits as i64) } else { i128::from(bits) };
        Self::try_from(value).map_err(|_| DecodeErrorKind::OutOfRange.into())
    }
}

fn describe(number: Number) -> Summary {
    match number {
        Number::Varint { bits, signed } => numbers::describe(number, "varint", &[bits.into(), signed.into()]),
        Number::Integer { min, max } => numbers::describe(number, "integer", &[min as u64, (min < 0).into(), max]),
        _ => unreachable!("an integer is declared as one of those two"),
    }
}

macro_rules! integers {
    ($($int:ident: $bits:literal, $signed:literal { $($hooks:item)* })*) => {$(
        impl<P: Params> Integer<P> for $int {
            const BITS: u32 = $bits;
            const SIGNED: bool = $signed;

            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
        }

        #[diagnostic::do_not_recommend]
        impl<P: Params> Wire<P> for $int {
            const WIRE_ID: u64 = hash_name(stringify!($int));
            const WIRE_SIZE: Size = numbers::size(<Self as Integer<P>>::NUMBER);
            const WIRE_PROBLEM: Option<Problem> = problem_of(<Self as Integer<P>>::DECLARED);
            const WIRE_KIND: Kind = Kind::Numbers { lanes: 1, number: <Self as Integer<P>>::NUMBER };

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                let code = Integer::<P>::to_code(*self)?;
                numbers::put(<Self as Integer<P>>::NUMBER, [code], encoder);
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                let [code] = numbers::take(<Self as Integer<P>>::NUMBER, decoder)?;
                Ok(Integer::<P>::from_code(code)?)
            }

            #[inline(always)]
            fn take_wire_array<E: Failure, const N: usize>(decoder: &mut Decoder<'_, '_, E>) -> Result<[Self; N], E> {
                let mut items = [0; N];
                // Bytes go four at a time, as the compiler does not unroll a longer loop into the stage.
                let (words, rest) = items.split_at_mut(if <Self as Integer<P>>::IS_BYTE && $bits == 8 { N / 4 * 4 } else { 0 });
                for word in words.as_chunks_mut::<4>().0 {
                    let code = decoder.pull(32)?;
                    *word = [code as Self, (code >> 8) as Self, (code >> 16) as Self, (code >> 24) as Self];
                }
                for item in rest {
                    *item = Wire::<P>::take_wire(decoder)?;
                }
                Ok(items)
            }

            fn describe_wire(_: &mut Walk) -> Summary {
                describe(<Self as Integer<P>>::NUMBER)
            }

            #[inline(always)]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                words[0] = Integer::<P>::to_code(*self)?;
                Ok(())
            }

            #[inline(always)]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                Integer::<P>::from_code(words[0])
            }

            $($hooks)*
        }
    )*};
}

integers! {
    u8: 8, false {
        #[inline(always)]
        fn put_wire_array<const N: usize>(items: &[Self; N], encoder: &mut Encoder<'_, '_>) -> EncodeResult {
            // The compiler does not unroll a longer loop into the stage.
            if <Self as Integer<P>>::IS_BYTE && N >= 8 {
                encoder.writer().write_bytes(items);
                return Ok(());
            }
            let (words, rest) = items.split_at(if <Self as Integer<P>>::IS_BYTE { N / 4 * 4 } else { 0 });
            words.as_chunks().0.iter().for_each(|&word| encoder.push(u32::from_le_bytes(word).into(), 32));
            rest.iter().try_for_each(|item| Wire::<P>::put_wire(item, encoder))
        }

        #[inline]
        fn put_wire_slice(items: &[Self], writer: &mut BitWriter<'_>) -> EncodeResult {
            if <Self as Integer<P>>::IS_BYTE {
                writer.write_bytes(items);
                return Ok(());
            }
            items.iter().try_for_each(|item| Wire::<P>::write_wire(item, writer))
        }

        #[inline]
        fn take_wire_vec(len: usize, reader: &mut BitReader<'_>) -> DecodeResult<Vec<Self>> {
            if <Self as Integer<P>>::IS_BYTE {
                return reader.read_to_vec(len.saturating_mul(8));
            }
            (0..len).map(|_| Wire::<P>::read_wire(reader)).collect()
        }
    }
    u16: 16, false {}
    u32: 32, false {}
    u64: 64, false {}
    usize: 64, false {}
    i8: 8, true {}
    i16: 16, true {}
    i32: 32, true {}
    i64: 64, true {}
    isize: 64, true {}
}
