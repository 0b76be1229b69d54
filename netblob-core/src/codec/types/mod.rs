//! The encodings of the standard library's types, and of other crates'.

mod array;
mod bits;
mod choice;
mod custom;
mod direction;
mod exports;
mod float;
mod integer;
mod list;
mod map;
#[cfg(any(feature = "glam033", feature = "glam034", feature = "mint"))]
mod math;
mod numbers;
mod pointer;
mod proxy;
mod range;
pub mod reach;
mod scalar;
mod serde;
mod text;
#[cfg(any(feature = "glam033", feature = "glam034"))]
mod transform;
mod tuple;
mod wrappers;

pub use custom::{Codec, Unchecked, With};
pub use serde::Serde;
