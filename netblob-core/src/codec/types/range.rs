//! Ranges with two ends: the start, then the end. They need not be in order.

use core::ops::{Range, RangeInclusive};

use super::reach::Container;
use crate::codec::{EncodeResult, PassedOn, Size, Structure, Wire, round_by_copy};
use crate::quantize::Problem;
use crate::schema::{hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure};

macro_rules! range {
    ($range:ident, $new:expr, |$this:ident| $ends:expr, { $($hooks:item)* }) => {
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, T: Wire<K::Inner>> Wire<K> for $range<T> {
            const WIRE_ID: u64 = mix(hash_name(stringify!($range)), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = T::WIRE_SIZE.times(2);
            const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
            const WIRE_STRUCTURE: Structure = Structure::Fields(&[T::WIRE_FIELD; 2]);

            #[inline]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                let $this = self;
                $ends.into_iter().try_for_each(|end| end.put_wire(encoder))
            }

            #[inline]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok($new(T::take_wire(decoder)?, T::take_wire(decoder)?))
            }

            fn saturates_wire(&self) -> bool {
                let $this = self;
                $ends.into_iter().any(T::saturates_wire)
            }

            $($hooks)*
        }

        impl<T> Container for $range<T> {
            type Item = T;
        }
    };
}

range!(Range, |start, end| start..end, |range| [&range.start, &range.end], {
    fn swap_wire(&mut self, other: &mut Self) {
        self.start.swap_wire(&mut other.start);
        self.end.swap_wire(&mut other.end);
    }

    fn round_wire(&mut self) {
        self.start.round_wire();
        self.end.round_wire();
    }
});

// It does not lend its ends for writing.
range!(RangeInclusive, RangeInclusive::new, |range| [range.start(), range.end()], {
    fn round_wire(&mut self) {
        round_by_copy::<K, _, Self>(self);
    }
});
