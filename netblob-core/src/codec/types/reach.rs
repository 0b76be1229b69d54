//! How `with` reaches through `Option`s, pointers and collections to the type that its codec is for.
//!
//! One impl cannot say "the codec's own type, or else what is inside it", as the two could overlap. So the derive asks
//! each level of the field's type in turn whether the codec fits it, and names the outermost that does:
//!
//! ```text
//! with = Octets on Option<Vec<Ipv4Addr>>     levels 0 and 1 do not fit, and level 2 does
//! WithAt<Octets, 2>                          Inside<Inside<With<Octets>>>, and each container takes one `Inside` off
//! ```

use core::marker::PhantomData;

use super::{Codec, With};
use crate::codec::PassedOn;

/// A type that passes a field's keys on to one type inside it.
pub trait Container {
    /// That type.
    type Item;
}

/// The encoding of a container whose contents have the encoding `K`.
#[derive(Debug)]
pub struct Inside<K>(PhantomData<K>);

impl<K> PassedOn for Inside<K> {
    type Inner = K;
}

/// The encoding that uses the codec `C` inside `DEPTH` containers.
pub type WithAt<C, const DEPTH: usize> = <Depth<DEPTH> as Nest<With<C>>>::Encoding;

/// A number of containers.
#[derive(Debug)]
pub struct Depth<const DEPTH: usize>;

/// Puts an encoding inside containers.
pub trait Nest<K> {
    /// The encoding of the outermost.
    type Encoding;
}

/// Gives a level its answer where the codec does not fit. Where it does, the level's own constant hides this one.
pub trait Misfit {
    /// Whether the codec is for the type at this level.
    const FITS: bool = false;
}

/// The outermost level that fits. If none does, the field's own type gets the error.
pub const fn outermost(fits: &[bool]) -> usize {
    let mut depth = 0;
    while depth < fits.len() && !fits[depth] {
        depth += 1;
    }
    depth % fits.len()
}

/// The type that is inside `DEPTH` containers.
pub trait At<const DEPTH: usize> {
    /// That type.
    type Item;
}

/// Asks whether `C` is a codec for the type that is inside `DEPTH` containers of `T`.
#[derive(Debug)]
pub struct Level<C: ?Sized, T, const DEPTH: usize>(PhantomData<(T, C)>);

impl<C: ?Sized, T, const DEPTH: usize> Misfit for Level<C, T, DEPTH> {}

impl<C: Codec<T::Item> + ?Sized, T: At<DEPTH>, const DEPTH: usize> Level<C, T, DEPTH> {
    /// See [`Misfit`].
    pub const FITS: bool = true;
}

impl<K> Nest<K> for Depth<0> {
    type Encoding = K;
}

impl<T> At<0> for T {
    type Item = T;
}

macro_rules! depths {
    ($($depth:literal after $outer:literal;)*) => {$(
        impl<K> Nest<K> for Depth<$depth> {
            type Encoding = Inside<<Depth<$outer> as Nest<K>>::Encoding>;
        }

        impl<T: At<$outer, Item: Container>> At<$depth> for T {
            type Item = <<T as At<$outer>>::Item as Container>::Item;
        }
    )*};
}

// The derive asks as many levels as there are here.
depths! {
    1 after 0;
    2 after 1;
    3 after 2;
    4 after 3;
    5 after 4;
    6 after 5;
}
