//! Arrays and tuples: their parts in order, with no length.

use super::{list, numbers};
use crate::codec::{
    Blend, DecodeResult, EncodeResult, PassedOn, Plain, Size, Wire, first_problem, opaque_from_word, opaque_to_word,
    try_array,
};
use crate::error::DecodeErrorKind;
use crate::object::{Kind, MAX_LANES, Shared};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{CHUNK, Decoder, Encoder, Failure, Scratch};

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K, L>, const N: usize> Wire<K, L> for [T; N] {
    const WIRE_ID: u64 = mix(hash_name("array"), &[T::WIRE_ID, N as u64]);
    const WIRE_SIZE: Size = T::WIRE_SIZE.times(N);
    const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
    const WIRE_KIND: Kind = match T::WIRE_KIND {
        Kind::Numbers { lanes, number } if N > 0 && lanes * N <= MAX_LANES => {
            Kind::Numbers { lanes: lanes * N, number }
        }
        _ if T::WIRE_SIZE.times(N).max <= CHUNK as u64 => <Self as Wire<K, L>>::WIRE_OPAQUE,
        _ => Kind::List { min_len: N, max_len: N, element: T::skip_wire },
    };

    #[inline(always)]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        T::put_wire_array(self, encoder)
    }

    #[inline(always)]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        T::take_wire_array(decoder)
    }

    fn describe_wire(walk: &mut Walk) -> Summary {
        let array = Summary::leaf("array", &[N as u64], 0).then(T::describe_wire(walk), N as u64);
        let Kind::Numbers { lanes: 1, number } = T::WIRE_KIND else {
            return array;
        };
        Summary { max_bits: array.max_bits.map(|bits| bits - numbers::shared_bits(number, N)), ..array }
    }

    #[inline]
    fn round_wire(&mut self) {
        self.iter_mut().for_each(T::round_wire);
    }

    #[inline]
    fn saturates_wire(&self) -> bool {
        self.iter().any(T::saturates_wire)
    }

    #[inline(always)]
    fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
        if const { matches!(<Self as Wire<K, L>>::WIRE_KIND, Kind::Word(_)) } {
            return opaque_to_word::<K, L, Self>(self, words);
        }
        T::array_to_wire_words(self, words)
    }

    #[inline(always)]
    fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
        if const { matches!(<Self as Wire<K, L>>::WIRE_KIND, Kind::Word(_)) } {
            return opaque_from_word::<K, L, Self>(words);
        }
        let lanes = const { T::WIRE_KIND.words() };
        try_array(|index| T::from_wire_words(&words[index * lanes..][..lanes]))
    }

    fn to_wire_cell(&self, cell: &mut Shared, scratch: &mut Scratch) -> EncodeResult {
        list::to_cell::<K, L, T>(self.iter(), cell, scratch)
    }

    fn from_wire_cell(cell: &Shared) -> DecodeResult<Self> {
        let items = list::from_cell::<K, L, T>(cell)?;
        items.try_into().map_err(|_| DecodeErrorKind::OutOfRange.into())
    }
}

#[diagnostic::do_not_recommend]
impl<K, T: Blend<K>, const N: usize> Blend<K> for [T; N] {
    fn blend(&mut self, to: &Self, t: f32) {
        self.iter_mut().zip(to).for_each(|(from, to)| from.blend(to, t));
    }
}

macro_rules! tuples {
    ($(($($part:ident $at:tt),+))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, $($part: Wire<K>),+> Wire<K, Plain> for ($($part,)+) {
            const WIRE_ID: u64 = mix(hash_name("tuple"), &[$($part::WIRE_ID),+]);
            const WIRE_SIZE: Size = Size::fields(&[$($part::WIRE_SIZE),+]);
            const WIRE_PROBLEM: Option<Problem> = first_problem(&[$($part::WIRE_PROBLEM),+]);

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                $(self.$at.put_wire(encoder)?;)+
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(($($part::take_wire(decoder)?,)+))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                walk.fields(&[$($part::describe_wire),+])
            }

            fn round_wire(&mut self) {
                $(self.$at.round_wire();)+
            }

            fn saturates_wire(&self) -> bool {
                $(self.$at.saturates_wire())||+
            }
        }

        #[diagnostic::do_not_recommend]
        impl<K, $($part: Blend<K>),+> Blend<K> for ($($part,)+) {
            fn blend(&mut self, to: &Self, t: f32) {
                $(self.$at.blend(&to.$at, t);)+
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, O 4)
    (A 0, B 1, C 2, D 3, O 4, F 5)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10, N 11)
}
