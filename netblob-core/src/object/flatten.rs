//! The change type of a flattened field, which exists even if the field's type is not `Replicated`.
//!
//! The enum of changes and its impls name that type many times. Were it `<T as Replicated>::Change`, the compiler would
//! report a wrong `T` at each of them.

use core::convert::Infallible;
use core::marker::PhantomData;

use super::Replicated;

/// Asks whether `T` is `Replicated`.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: Replicated> Probe<T> {
    /// Hides [`NotReplicated::IS_REPLICATED`].
    pub const IS_REPLICATED: bool = true;
}

/// The answer for any other type.
pub trait NotReplicated {
    /// It is not.
    const IS_REPLICATED: bool = false;
}

impl<T> NotReplicated for Probe<T> {}

/// Any type, with the probe's answer for it.
pub trait Flattened<const IS_REPLICATED: bool> {
    /// Its [`Replicated::Change`], if it has one.
    type Change;
}

impl<T: Replicated> Flattened<true> for T {
    type Change = T::Change;
}

impl<T> Flattened<false> for T {
    type Change = Infallible;
}
