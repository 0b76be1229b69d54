//! Arrays: their items in order, with no length.

use super::reach::Container;
use super::{list, numbers};
use crate::codec::{
    Blend, DecodeResult, EncodeResult, PassedOn, Size, Structure, Wire, opaque_from_word, opaque_to_word, shape_of,
    try_array,
};
use crate::error::DecodeErrorKind;
use crate::object::{Encoded, Items, Kind, MAX_LANES};
use crate::quantize::{Number, Problem};
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{CHUNK, Decoder, Encoder, Failure, Scratch};

#[diagnostic::do_not_recommend]
impl<K: PassedOn, L, T: Wire<K::Inner, L>, const N: usize> Wire<K, L> for [T; N] {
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
    const WIRE_STRUCTURE: Structure = match T::WIRE_KIND {
        // Each item is then a vector of its own, with its own width.
        Kind::Numbers { number: Number::Step { .. }, .. } if !T::WIRE_SHARES_WIDTH => {
            Structure::Array { len: N, item: shape_of::<K::Inner, L, T> }
        }
        Kind::Numbers { lanes: 1, number } if N > 0 && (N <= MAX_LANES || T::WIRE_SHARES_WIDTH) => {
            Structure::Numbers { lanes: N, number }
        }
        _ => Structure::Array { len: N, item: shape_of::<K::Inner, L, T> },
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
        let saved = if T::WIRE_SHARES_WIDTH { numbers::shared_bits(N) } else { 0 };
        Summary { max_bits: array.max_bits.map(|bits| bits - saved), ..array }
    }

    #[inline]
    fn swap_wire(&mut self, other: &mut Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.swap_wire(other));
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

    fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
        list::to_items::<K::Inner, L, T>(N, self.iter(), items, scratch)
    }

    fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
        let items = list::from_items::<K::Inner, L, T>(items)?;
        items.try_into().map_err(|_| DecodeErrorKind::OutOfRange.into())
    }
}

#[diagnostic::do_not_recommend]
impl<K, T: Blend<K>, const N: usize> Blend<K> for [T; N] {
    fn blend(&mut self, to: &Self, t: f32) {
        self.iter_mut().zip(to).for_each(|(from, to)| from.blend(to, t));
    }
}

impl<T, const N: usize> Container for [T; N] {
    type Item = T;
}
