//! Wrappers that add nothing to the value in them, and are sent as that value.

use alloc::borrow::Cow;
use core::cell::{Cell, RefCell};
use core::cmp::Reverse;
use core::num::{Saturating, Wrapping};
use core::ops::{RangeFrom, RangeTo, RangeToInclusive};
#[cfg(feature = "std")]
use std::sync::{Mutex, PoisonError, RwLock};

use super::reach::Container;
use crate::codec::{DecodeResult, EncodeResult, PassedOn, Size, Structure, Wire, try_array};
use crate::error::EncodeError;
use crate::object::{Encoded, Items, Kind};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name, mix};
use crate::stream::{Decoder, Encoder, Failure, Scratch};

/// `$get` is the value as a place, and may leave with an error.
macro_rules! wrapper {
    ($name:ident [$($generics:tt)*] $wrapper:ty, $new:expr, |$this:ident| $get:expr, $get_mut:expr) => {
        impl<$($generics)*> Wrapper<T> for $wrapper {
            #[inline]
            fn wrap(value: T) -> Self {
                $new(value)
            }

            #[inline]
            fn lend<R>(&self, borrow: impl FnOnce(&T) -> Result<R, EncodeError>) -> Result<R, EncodeError> {
                let $this = self;
                borrow(&$get)
            }

            #[inline]
            fn lend_mut(&mut self) -> &mut T {
                let $this = self;
                $get_mut
            }
        }

        impl<$($generics)*> Container for $wrapper {
            type Item = T;
        }

        #[diagnostic::do_not_recommend]
        impl<K: PassedOn, L, $($generics)*> Wire<K, L> for $wrapper
        where
            T: Wire<K::Inner, L>,
        {
            const WIRE_ID: u64 = mix(hash_name(stringify!($name)), &[T::WIRE_ID]);
            const WIRE_SIZE: Size = T::WIRE_SIZE;
            const WIRE_PROBLEM: Option<Problem> = T::WIRE_PROBLEM;
            const WIRE_KIND: Kind = T::WIRE_KIND;
            const WIRE_SHARES_WIDTH: bool = T::WIRE_SHARES_WIDTH;
            const WIRE_STRUCTURE: Structure = T::WIRE_STRUCTURE;

            #[inline]
            fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                self.lend(|value| value.put_wire(encoder))
            }

            #[inline]
            fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                T::take_wire(decoder).map(Self::wrap)
            }

            // An array of wrappers has the schema hash of an array of their values, so it must have its bits too.
            fn put_wire_array<const N: usize>(items: &[Self; N], encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                if !T::WIRE_SHARES_WIDTH {
                    return items.iter().try_for_each(|item| Wire::<K, L>::put_wire(item, encoder));
                }
                let floats: [T; N] = try_array(|index| items[index].lend(copy_of_float::<K::Inner, L, T>))?;
                T::put_wire_array(&floats, encoder)
            }

            fn take_wire_array<E: Failure, const N: usize>(decoder: &mut Decoder<'_, '_, E>) -> Result<[Self; N], E> {
                Ok(T::take_wire_array(decoder)?.map(Self::wrap))
            }

            fn describe_wire(walk: &mut Walk) -> Summary {
                T::describe_wire(walk)
            }

            fn swap_wire(&mut self, other: &mut Self) {
                self.lend_mut().swap_wire(other.lend_mut());
            }

            fn round_wire(&mut self) {
                self.lend_mut().round_wire();
            }

            fn saturates_wire(&self) -> bool {
                self.lend(|value| Ok(value.saturates_wire())).unwrap_or(false)
            }

            #[inline]
            fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                self.lend(|value| value.to_wire_words(words))
            }

            #[inline]
            fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                T::from_wire_words(words).map(Self::wrap)
            }

            fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
                self.lend(|value| value.to_wire_items(items, scratch))
            }

            fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
                T::from_wire_items(items).map(Self::wrap)
            }
        }
    };
}

/// The ways into a wrapper.
trait Wrapper<T> {
    fn wrap(value: T) -> Self;

    /// Fails if the value cannot be borrowed.
    fn lend<R>(&self, borrow: impl FnOnce(&T) -> Result<R, EncodeError>) -> Result<R, EncodeError>;

    fn lend_mut(&mut self) -> &mut T;
}

/// Copies a quantized float through its code, as nothing says that `T` is `Copy`.
fn copy_of_float<K, L, T: Wire<K, L>>(float: &T) -> Result<T, EncodeError> {
    let mut code = [0];
    float.to_wire_words(&mut code)?;
    Ok(T::from_wire_words(&code).expect("every code of a float is valid"))
}

fn borrowed<E>(_: E) -> EncodeError {
    EncodeError::custom("the `RefCell` is mutably borrowed")
}

#[cfg(feature = "std")]
fn poisoned<E>(_: E) -> EncodeError {
    EncodeError::custom("the lock is poisoned")
}

wrapper!(Wrapping [T] Wrapping<T>, Wrapping, |it| it.0, &mut it.0);
wrapper!(Saturating [T] Saturating<T>, Saturating, |it| it.0, &mut it.0);
wrapper!(Reverse [T] Reverse<T>, Reverse, |it| it.0, &mut it.0);
wrapper!(RangeFrom [T] RangeFrom<T>, |start| start.., |it| it.start, &mut it.start);
wrapper!(RangeTo [T] RangeTo<T>, |end| ..end, |it| it.end, &mut it.end);
wrapper!(RangeToInclusive [T] RangeToInclusive<T>, |end| ..=end, |it| it.end, &mut it.end);
wrapper!(Cow [T: Clone] Cow<'_, T>, Cow::Owned, |it| **it, it.to_mut());
wrapper!(Cell [T: Copy] Cell<T>, Cell::new, |it| it.get(), it.get_mut());
wrapper!(RefCell [T] RefCell<T>, RefCell::new, |it| *it.try_borrow().map_err(borrowed)?, it.get_mut());
#[cfg(feature = "std")]
wrapper!(Mutex [T] Mutex<T>, Mutex::new, |it| *it.lock().map_err(poisoned)?, it.get_mut().unwrap_or_else(PoisonError::into_inner));
#[cfg(feature = "std")]
wrapper!(RwLock [T] RwLock<T>, RwLock::new, |it| *it.read().map_err(poisoned)?, it.get_mut().unwrap_or_else(PoisonError::into_inner));
