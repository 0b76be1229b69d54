//! The encodings of the standard library's types, and of the math crates'.

mod array;
mod bits;
mod custom;
mod direction;
mod exports;
mod float;
mod integer;
mod length;
mod list;
mod map;
#[cfg(any(feature = "glam033", feature = "glam034", feature = "mint"))]
mod math;
mod numbers;
mod scalar;
mod text;
mod wrappers;

pub use custom::{Codec, Unchecked, With};
