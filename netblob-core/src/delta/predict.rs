//! Where a field with a `rate` is expected to be, after some time at the mean of its old and new rates.
//!
//! Both ends must expect the very same code, so quantized fields are advanced in integers. Products
//! wrap rather than fail: a wild expectation costs bits, and nothing else.

use core::f64::consts::TAU;
use core::ops::Range;

use super::coder::{Coding, FieldCoder};
use super::elapsed::{Elapsed, Fit};
use super::mask::Mask;
use super::residual::wrap;
use super::turn;
use crate::object::{MAX_LANES, State};
use crate::quantize::{Number, Rotation};

/// The fractional bits of [`Prediction::gain`].
const GAIN_BITS: u32 = 48;
/// An exact float that is a rate is read in these steps.
const FLOAT_RATE_STEP: f64 = 1.0 / (1 << 16) as f64;
/// An exact float that has a rate is advanced in these steps.
const FLOAT_STEP: f64 = 1.0 / (1 << 24) as f64;

/// The link from one field to its rate.
#[derive(Clone, Debug)]
pub(super) struct Prediction {
    pub(super) handle: usize,
    rate_handle: usize,
    rate_at: Range<usize>,
    rate: Number,
    /// The sum of two rate codes that stand for zero.
    rest: i64,
    /// The field's steps per unit of time, for each step of the sum of its two rates.
    gain: u64,
}

impl Prediction {
    /// `None` if the field is always sent in full, or either field has no scale.
    pub(super) fn new(fields: &[FieldCoder], handle: usize, rate_handle: usize) -> Option<Self> {
        let Coding::Numbers { number: rate, .. } = fields[rate_handle].coding else {
            return None;
        };
        let (rate_step, rest) = match rate {
            Number::Fixed { step, zero, .. } => (step, libm::round(2.0 * zero) as i64),
            Number::Step { step, .. } => (step, 0),
            Number::Float { .. } => (FLOAT_RATE_STEP, 0),
            _ => return None,
        };
        let step = match fields[handle].coding {
            Coding::Rotation(_) => turn::RADIANS_PER_STEP,
            Coding::Numbers { number, wrap: Some(_) } => match number {
                Number::Fixed { step, .. } | Number::Step { step, .. } => step,
                Number::Angle { bits } => TAU / (1u128 << bits) as f64,
                Number::Float { .. } => FLOAT_STEP,
                _ => return None,
            },
            _ => return None,
        };
        let gain = rate_step / step / (2.0 * Elapsed::PER_SECOND) * (1u64 << GAIN_BITS) as f64;
        let rate_at = fields[rate_handle].at.clone();
        Some(Self { handle, rate_handle, rate_at, rate, rest, gain: libm::round(gain) as u64 })
    }

    /// The field's rates in an update. One that the update does not hold has stayed as it was.
    #[inline]
    pub(super) fn rates<'a>(&'a self, mask: Mask<'_>, base: &'a State, new: &'a State) -> Rates<'a> {
        let new = if mask.contains(self.rate_handle) { new } else { base };
        Rates { prediction: self, old: &base.words[self.rate_at.clone()], new: &new.words[self.rate_at.clone()] }
    }
}

/// A field's rate in the baseline and in the update.
#[derive(Clone, Copy)]
pub(super) struct Rates<'a> {
    prediction: &'a Prediction,
    old: &'a [u64],
    new: &'a [u64],
}

impl Rates<'_> {
    /// The two rates of a lane added, in steps from zero.
    #[inline]
    fn sum(self, lane: usize) -> i64 {
        let steps = |word: u64| match self.prediction.rate {
            Number::Float { bits } => (float(word, bits) / FLOAT_RATE_STEP) as i64,
            _ => word as i64,
        };
        let sum = steps(self.old[lane]).wrapping_add(steps(self.new[lane]));
        sum.wrapping_sub(self.prediction.rest)
    }

    /// How many steps each lane moves in `elapsed`.
    #[inline]
    pub(super) fn advance(self, elapsed: Elapsed) -> [i64; MAX_LANES] {
        let mut steps = [0; MAX_LANES];
        let gain = i128::from(self.prediction.gain) * i128::from(elapsed.units());
        for (lane, steps) in steps[..self.old.len()].iter_mut().enumerate() {
            let product = gain.wrapping_mul(self.sum(lane).into());
            *steps = (product.wrapping_add(1 << (GAIN_BITS - 1)) >> GAIN_BITS) as i64;
        }
        steps
    }

    /// A lane's steps per unit of time. Only the encoder's choice of a time depends on it.
    #[inline]
    fn speed(self, lane: usize) -> f64 {
        self.sum(lane) as f64 * (self.prediction.gain as f64 / (1u64 << GAIN_BITS) as f64)
    }

    /// Adds how far a field's numbers moved to `fit`.
    #[inline]
    pub(super) fn fit_numbers(self, number: Number, bits: u32, old: &[u64], new: &[u64], fit: &mut Fit) {
        for (lane, (&old, &new)) in old.iter().zip(new).enumerate() {
            let moved = match number {
                Number::Float { bits } => (float(new, bits) - float(old, bits)) / FLOAT_STEP,
                _ => wrap(new.wrapping_sub(old), bits) as f64,
            };
            fit.add(self.speed(lane), moved);
        }
    }

    /// Adds how far a rotation turned to `fit`, in the steps of its code.
    pub(super) fn fit_rotation(self, rotation: Rotation, old: u64, new: u64, fit: &mut Fit) {
        let steps_per_radian = rotation.half() as f64 * core::f64::consts::FRAC_1_SQRT_2;
        for (lane, radians) in turn::between(rotation, old, new).into_iter().enumerate() {
            let speed = self.speed(lane) * turn::RADIANS_PER_STEP;
            fit.add(speed * steps_per_radian, radians * steps_per_radian);
        }
    }
}

/// The word that lies `steps` on from `word`, not yet wrapped to the number's width.
#[inline]
pub(super) fn advanced(number: Number, word: u64, steps: i64) -> u64 {
    let Number::Float { bits } = number else {
        return word.wrapping_add(steps as u64);
    };
    let value = float(word, bits) + steps as f64 * FLOAT_STEP;
    // Platforms differ in which NaN comes out of an addition.
    match bits {
        _ if steps == 0 || value.is_nan() => word,
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

#[inline]
fn float(word: u64, bits: u32) -> f64 {
    match bits {
        32 => f32::from_bits(word as u32).into(),
        _ => f64::from_bits(word),
    }
}
