//! Floats without a range, as a signed count of steps.

use super::{Number, Precision, Problem, round, saturate};

/// The quantizer of `step` alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    step: f64,
    per_unit: f64,
    /// The greatest magnitude: a value of the float type, so that it quantizes to itself.
    limit: f64,
}

impl Step {
    const MAX_STEPS: f64 = (1u64 << 46) as f64;

    pub(crate) const fn new(precision: Precision, step: f64) -> Result<Self, Problem> {
        if step < 1e-20 || step > 1e20 {
            return Err("a `step` without a `range` must be between 1e-20 and 1e20");
        }
        Ok(Self { step, per_unit: 1.0 / step, limit: precision.narrow(Self::MAX_STEPS * step) })
    }

    #[inline(always)]
    pub(crate) const fn encode(&self, value: f64) -> u64 {
        round(saturate(value, -self.limit, self.limit) * self.per_unit) as u64
    }

    #[inline(always)]
    pub(crate) const fn decode(&self, code: u64) -> f64 {
        code as i64 as f64 * self.step
    }

    pub(crate) fn contains(&self, value: f64) -> bool {
        value.abs() <= self.limit
    }

    pub(crate) const fn number(&self) -> Number {
        Number::Step { max: self.encode(self.limit), step: self.step }
    }
}
