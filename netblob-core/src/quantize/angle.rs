//! Radians, as a fraction of a turn.

use core::f64::consts::TAU;

use super::{Precision, Problem, round};
use crate::stream::low_bits;

/// The quantizer of `angle(bits = N)`. Angles come back in `-π..π`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Angle {
    pub(crate) bits: u32,
    step: f64,
    per_radian: f64,
}

impl Angle {
    /// Up to this magnitude, dropping the high bits of the code does the wrapping.
    const NEAR: f64 = 1024.0;

    pub(crate) const fn new(precision: Precision, bits: i128) -> Result<Self, Problem> {
        match (precision, bits) {
            (_, 1..=23) | (Precision::Double, 1..=32) => {
                let codes = (1u64 << bits) as f64;
                Ok(Self { bits: bits as u32, step: TAU / codes, per_radian: codes / TAU })
            }
            (Precision::Single, _) => Err("an `f32` angle takes from 1 to 23 `bits`"),
            (Precision::Double, _) => Err("an `f64` angle takes from 1 to 32 `bits`"),
        }
    }

    #[inline(always)]
    pub(crate) fn encode(&self, radians: f64) -> u64 {
        let near = if radians.abs() <= Self::NEAR { radians } else { wrap(radians) };
        round(near * self.per_radian) as u64 & low_bits(self.bits)
    }

    #[inline(always)]
    pub(crate) fn decode(&self, code: u64) -> f64 {
        let unused = 64 - self.bits;
        ((code << unused) as i64 >> unused) as f64 * self.step
    }
}

#[cold]
fn wrap(radians: f64) -> f64 {
    if radians.is_finite() { radians % TAU } else { 0.0 }
}
