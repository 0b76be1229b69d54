//! Floats in a range, on a grid of evenly spaced codes.

use wide::{f32x4, f64x2};

use super::{Number, Precision, Problem, round, saturate};
use crate::stream::low_bits;

const TOO_FINE: Problem = "the steps are finer than this float type can tell apart across the \
                           range: use a larger `step`, fewer `bits`, a narrower range, or `f64`";

/// From here to half as much again in either direction, an `f64` holds whole numbers and no others.
const WHOLE: f64 = (3u64 << 51) as f64;

/// The quantizer of `range` with `bits` or `step`. Code `c` is `anchor + (first + c) * step`,
/// except that the first and last codes are always `min` and `max`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    min: f64,
    max: f64,
    /// Zero if that is on the grid, which makes it exact; else `min`.
    anchor: f64,
    step: f64,
    per_unit: f64,
    first: i64,
    top: u64,
    /// If the grid misses an end: the values past which the first and the last code are nearest.
    ends: Option<(f64, f64)>,
}

impl Fixed {
    /// `2^bits` codes, or one fewer in a symmetric range, so that zero is among them.
    pub(crate) const fn with_bits(precision: Precision, range: (f64, f64), bits: u32) -> Result<Self, Problem> {
        let (min, max) = (precision.narrow(range.0), precision.narrow(range.1));
        let top = low_bits(bits) - (min == -max) as u64;
        if top == 0 {
            return Err("a symmetric range needs at least 2 `bits`, for its ends and zero");
        }
        Self::new(precision, (min, max), (max - min) / top as f64, Some(top))
    }

    /// As many codes as cover the range at this `step`.
    pub(crate) const fn with_step(precision: Precision, range: (f64, f64), step: f64) -> Result<Self, Problem> {
        Self::new(precision, (precision.narrow(range.0), precision.narrow(range.1)), step, None)
    }

    const fn new(precision: Precision, (min, max): (f64, f64), step: f64, top: Option<u64>) -> Result<Self, Problem> {
        if !(max - min).is_finite() {
            return Err("the bounds of `range` must be finite in this float type");
        }
        if min == max {
            let (anchor, step, per_unit) = (min, 1.0, 1.0);
            return Ok(Self { min, max, anchor, step, per_unit, first: 0, top: 0, ends: None });
        }
        let magnitude = min.abs().max(max.abs());
        let spacing = precision.spacing(magnitude);
        let is_exact = is_exact_grid(spacing, (min, max), step);
        if !(is_exact || step >= precision.finest_step(magnitude)) || !(1.0 / step).is_finite() {
            return Err(TOO_FINE);
        }
        // Decimal bounds and steps are not exact in binary, so a grid may miss a point by this much and still count.
        let slack = if is_exact { 0.0 } else { 2.0 * spacing };
        let zero_on_grid = min < 0.0 && max >= 0.0 && is_whole(-min, step, slack);
        let anchor = if zero_on_grid || min == -max { 0.0 } else { min };
        let first = -steps_to_cover(anchor - min, step, slack);
        let top = match top {
            Some(top) => top,
            None => (steps_to_cover(max - anchor, step, slack) - first) as u64,
        };
        let grid = Self { min, max, anchor, step, per_unit: 1.0 / step, first, top, ends: None };
        Ok(grid.pin_ends(precision))
    }

    /// Leaves the ends to the plain formula if it gets them right, which is faster.
    const fn pin_ends(self, precision: Precision) -> Self {
        if precision.narrow(self.decode(0)) == self.min
            && precision.narrow(self.decode(self.top)) == self.max
            && self.encode(self.min) == 0
            && self.encode(self.max) == self.top
        {
            return self;
        }
        let (second, last_but_one) = match self.top {
            1 => (self.max, self.min),
            _ => (self.decode(1), self.decode(self.top - 1)),
        };
        let ends = (self.min.midpoint(second), last_but_one.midpoint(self.max));
        Self { ends: Some(ends), ..self }
    }

    /// Adding this to a number of steps rounds it, and leaves the code in the low bits.
    #[inline(always)]
    const fn shift(&self) -> f64 {
        WHOLE - self.first as f64
    }

    /// [`encode`](Self::encode) for four `f32` at once, unless the ends need care.
    #[inline(always)]
    pub(crate) fn encode_four(&self, values: [f32; 4]) -> Option<[u32; 4]> {
        if self.ends.is_some() {
            return None;
        }
        let values = f32x4::from_array(values);
        let numbers = values & values.simd_eq(values);
        let [a, b, c, d] =
            numbers.fast_max(f32x4::splat(self.min as f32)).fast_min(f32x4::splat(self.max as f32)).to_array();
        let pair = |low: f32, high: f32| {
            let steps = (f64x2::from_array([low.into(), high.into()]) - self.anchor) * self.per_unit;
            (steps + self.shift()).to_array()
        };
        let ([a, b], [c, d]) = (pair(a, b), pair(c, d));
        Some([a.to_bits() as u32, b.to_bits() as u32, c.to_bits() as u32, d.to_bits() as u32])
    }

    #[inline(always)]
    pub(crate) const fn encode(&self, value: f64) -> u64 {
        let value = saturate(value, self.min, self.max);
        let code = ((value - self.anchor) * self.per_unit + self.shift()).to_bits() as i64 - WHOLE.to_bits() as i64;
        match self.ends {
            None => code as u64,
            Some((_, high)) if value > high || value == self.max => self.top,
            Some((low, _)) if value <= low => 0,
            Some(_) if code < 1 => 1,
            Some(_) if code as u64 >= self.top => self.top - 1,
            Some(_) => code as u64,
        }
    }

    #[inline(always)]
    pub(crate) const fn decode(&self, code: u64) -> f64 {
        let offset = (code as i64 + self.first) as f64 * self.step;
        match self.ends {
            Some(_) if code == 0 => self.min,
            Some(_) if code == self.top => self.max,
            _ if self.anchor == 0.0 => offset,
            _ => self.anchor + offset,
        }
    }

    pub(crate) fn contains(&self, value: f64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    pub(crate) const fn number(&self) -> Number {
        let zero = -self.anchor / self.step - self.first as f64;
        Number::Fixed { max: self.top, step: self.step, zero }
    }

    /// Everything that decides what a code means.
    pub(crate) fn parameters(&self) -> [u64; 4] {
        // Adding zero turns -0.0 into 0.0.
        [(self.min + 0.0).to_bits(), (self.max + 0.0).to_bits(), self.step.to_bits(), self.top]
    }
}

/// Whether every point of the grid is a value of the type, so that nothing is ever rounded.
const fn is_exact_grid(spacing: f64, (min, max): (f64, f64), step: f64) -> bool {
    let power_of_two = step.to_bits() & low_bits(f64::MANTISSA_DIGITS - 1) == 0;
    power_of_two
        && step >= spacing
        && min.abs().max(max.abs()) / step < (1u64 << 48) as f64
        && is_whole(min, step, 0.0)
        && is_whole(max, step, 0.0)
}

/// Whether `distance` is a whole number of steps, to within `slack`.
const fn is_whole(distance: f64, step: f64, slack: f64) -> bool {
    let steps = round(distance / step);
    (steps as f64 * step - distance).abs() <= slack && (steps != 0 || distance == 0.0)
}

const fn steps_to_cover(distance: f64, step: f64, slack: f64) -> i64 {
    let steps = round(distance / step);
    if steps as f64 * step > distance || is_whole(distance, step, slack) { steps } else { steps + 1 }
}
