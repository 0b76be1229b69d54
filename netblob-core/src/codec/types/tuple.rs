//! Tuples: their parts in order.

use crate::codec::{Blend, EncodeResult, PassedOn, Plain, Structure, Wire, first_problem};
use crate::quantize::Problem;
use crate::schema::{hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure};

macro_rules! tuples {
    ($(($($part:ident $at:tt),+))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, $($part: Wire<K::Inner>),+> Wire<K, Plain> for ($($part,)+) {
            const WIRE_ID: u64 = mix(hash_name("tuple"), &[$($part::WIRE_ID),+]);
            const WIRE_PROBLEM: Option<Problem> = first_problem(&[$($part::WIRE_PROBLEM),+]);
            const WIRE_STRUCTURE: Structure = Structure::Fields(&[$($part::WIRE_FIELD),+]);

            #[inline(always)]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                $(self.$at.put_wire(encoder)?;)+
                Ok(())
            }

            #[inline(always)]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(($($part::take_wire(decoder)?,)+))
            }

            fn swap_wire(&mut self, other: &mut Self) {
                $(self.$at.swap_wire(&mut other.$at);)+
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
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10, N 11, P 12)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10, N 11, P 12, Q 13)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10, N 11, P 12, Q 13, R 14)
    (A 0, B 1, C 2, D 3, O 4, F 5, G 6, H 7, I 8, J 9, M 10, N 11, P 12, Q 13, R 14, S 15)
}
