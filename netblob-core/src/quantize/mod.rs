//! Floats to codes and back.
//!
//! Only IEEE 754 operations with one correct result are used, so codes are the same everywhere.

mod rotation;

pub use rotation::Rotation;
