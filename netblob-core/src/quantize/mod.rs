//! Numbers to codes and back.
//!
//! Only IEEE 754 operations with one correct result are used, so codes are the same everywhere.

mod angle;
mod fixed;
mod normal;
mod number;
mod rotation;
mod step;
#[cfg(test)]
mod tests;

pub(crate) use angle::Angle;
pub(crate) use fixed::Fixed;
pub(crate) use normal::Normal;
pub use number::Number;
pub(crate) use number::STEP_WIDTH_BITS;
pub use rotation::Rotation;
pub(crate) use step::Step;

/// What is wrong with a declaration, and how to mend it.
pub type Problem = &'static str;

/// The type of float that a quantizer serves. Its arithmetic is in `f64` for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Single,
    Double,
}

impl Precision {
    /// The nearest value of the type.
    #[inline(always)]
    const fn narrow(self, value: f64) -> f64 {
        match self {
            Self::Single => value as f32 as f64,
            Self::Double => value,
        }
    }

    /// The spacing of the type's values just under `magnitude`.
    const fn spacing(self, magnitude: f64) -> f64 {
        match self {
            Self::Single => magnitude - (magnitude as f32).next_down() as f64,
            Self::Double => magnitude - magnitude.next_down(),
        }
    }

    /// The finest step whose codes survive at `magnitude`. An `f64` has no wider type to compute in, so it needs room
    /// for the rounding of each operation.
    const fn finest_step(self, magnitude: f64) -> f64 {
        match self {
            Self::Single => 2.0 * self.spacing(magnitude),
            Self::Double => 16.0 * self.spacing(magnitude),
        }
    }
}

/// The nearest integer, ties to even, for magnitudes under 2^51. `f64::round` is a library call on
/// the default x86 target; this is one addition.
#[inline(always)]
const fn round(value: f64) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// The value in `min..=max` nearest to `value`; for NaN, the one nearest to zero.
#[inline(always)]
const fn saturate(value: f64, min: f64, max: f64) -> f64 {
    let value = if value.is_nan() { 0.0 } else { value };
    let value = if value > min { value } else { min };
    if value < max { value } else { max }
}
