//! `Box`, `Rc` and `Arc`: what they hold, one level deeper. Two pointers to one value arrive as two values.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::sync::Arc;
use core::mem;

use super::reach::Container;
use crate::codec::{Blend, EncodeResult, PassedOn, Size, Structure, Wire, encode_alike, round_by_copy, shape_of};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure};

/// Exchanges two values of which one is shared, and so cannot be changed in place. If they are alike, each stays where
/// it is, with its `skip` fields.
pub(super) fn swap_shared<K, L, T: Wire<K, L>>(own: &mut T, other: &mut T) {
    if !encode_alike::<K, L, T>(own, other) {
        mem::swap(own, other);
    }
}

macro_rules! pointers {
    ($($pointer:ident: $get_mut:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L, T: Wire<K::Inner, L>> Wire<K, L> for $pointer<T> {
            const WIRE_ID: u64 = mix(hash_name(stringify!($pointer)), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = Size::UNKNOWN;
            const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
            const WIRE_STRUCTURE: Structure =
                Structure::Pointer { target: shape_of::<K::Inner, L, T>, memory: size_of::<T>() };

            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                encoder.writer().nested(size_of::<T>(), |writer| T::write_wire(self, writer))
            }

            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                Ok(Self::new(decoder.reader().nested(size_of::<T>(), T::read_wire)?))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                T::describe_wire(walk)
            }

            fn swap_wire(&mut self, other: &mut Self) {
                let get_mut: fn(&mut Self) -> Option<&mut T> = $get_mut;
                match (get_mut(self), get_mut(other)) {
                    (Some(own), Some(other)) => own.swap_wire(other),
                    _ => swap_shared::<K, L, Self>(self, other),
                }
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

        impl<T> Container for $pointer<T> {
            type Item = T;
        }
    )*};
}

pointers! {
    Box: |boxed| Some(boxed);
    Rc: Rc::get_mut;
    Arc: Arc::get_mut;
}

#[diagnostic::do_not_recommend]
impl<K, T: Blend<K>> Blend<K> for Box<T> {
    fn blend(&mut self, to: &Self, t: f32) {
        T::blend(self, to, t);
    }
}
