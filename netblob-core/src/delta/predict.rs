//! Where a field with a `rate` is expected to be, after some time in which that went from its old value to its new.
//!
//! Both ends must expect the very same code, so quantized fields are advanced in integers. Products
//! wrap rather than fail: a wild expectation costs bits, and nothing else.

use core::f64::consts::TAU;
use core::ops::Range;

use super::coder::{Coding, FieldCoder};
use super::elapsed::{Elapsed, Fit, Movement};
use super::mask::Mask;
use super::residual::wrap;
use super::turn;
use crate::object::MAX_LANES;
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
    pub(super) rate_handle: usize,
    pub(super) rate_slot: Option<usize>,
    rate_at: Range<usize>,
    rate: Number,
    /// The sum of two rate codes that stand for zero.
    rest: i64,
    /// The field's steps per unit of time, for each step of the sum of its two rates.
    gain: u64,
    /// The binary logarithm of the steps of the field's code in each step that is predicted. An exact float has none.
    code_scale: Option<i32>,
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
        let code_scale = match fields[handle].coding {
            Coding::Rotation(rotation) => Some(turn::code_scale(rotation)),
            Coding::Numbers { number: Number::Float { .. }, .. } => None,
            _ => Some(0),
        };
        let gain = libm::round(gain) as u64;
        Some(Self { handle, rate_handle, rate_slot: None, rate_at, rate, rest, gain, code_scale })
    }

    /// The field's rates in an update. One that the update does not hold has stayed as it was.
    #[inline]
    pub(super) fn rates<'a>(&'a self, mask: Mask<'_>, base: &'a [u64], new: &'a [u64]) -> Rates<'a> {
        let new = if mask.contains(self.rate_handle) { new } else { base };
        Rates { prediction: self, old: &base[self.rate_at.clone()], new: &new[self.rate_at.clone()] }
    }
}

/// What predicts a field in one update.
pub(super) struct Motion<'a> {
    pub(super) prediction: &'a Prediction,
    pub(super) mask: Mask<'a>,
    pub(super) elapsed: Elapsed,
}

impl Motion<'_> {
    /// How many steps each lane is expected to have moved.
    #[inline]
    pub(super) fn steps(&self, base: &[u64], new: &[u64]) -> [i64; MAX_LANES] {
        self.prediction.rates(self.mask, base, new).advance(self.elapsed)
    }

    #[inline]
    pub(super) fn has_time(&self) -> bool {
        self.elapsed.units > 0
    }

    #[inline]
    pub(super) fn has_new_rate(&self) -> bool {
        self.mask.contains(self.prediction.rate_handle)
    }

    #[inline]
    pub(super) fn rate_slot(&self) -> Option<usize> {
        self.prediction.rate_slot
    }

    /// About the binary logarithm of how far one step of the rate moves the field's code in the elapsed time.
    #[inline]
    pub(super) fn scale(&self) -> Option<i32> {
        let moved = u128::from(self.prediction.gain) * u128::from(self.elapsed.units);
        Some(self.prediction.code_scale? + (u128::BITS - moved.leading_zeros()) as i32 - GAIN_BITS as i32)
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
    /// The two rates of a lane added, in steps from zero, and the new one less the old.
    #[inline]
    fn sum_and_change(self, lane: usize) -> (i64, i64) {
        let steps = |word: u64| match self.prediction.rate {
            Number::Float { bits } => (float(word, bits) / FLOAT_RATE_STEP) as i64,
            _ => word as i64,
        };
        let (old, new) = (steps(self.old[lane]), steps(self.new[lane]));
        (old.wrapping_add(new).wrapping_sub(self.prediction.rest), new.wrapping_sub(old))
    }

    /// How many steps each lane moves in `elapsed`.
    #[inline]
    fn advance(self, elapsed: Elapsed) -> [i64; MAX_LANES] {
        let mut steps = [0; MAX_LANES];
        let (units, lead) = (i64::from(elapsed.units), i64::from(elapsed.lead));
        for (lane, steps) in steps[..self.old.len()].iter_mut().enumerate() {
            let (sum, change) = self.sum_and_change(lane);
            let travel = i128::from(sum) * i128::from(units) + i128::from(change) * i128::from(lead);
            let product = travel.wrapping_mul(self.prediction.gain.into());
            *steps = (product.wrapping_add(1 << (GAIN_BITS - 1)) >> GAIN_BITS) as i64;
        }
        steps
    }

    /// A lane that went this far. Only the encoder's choice of a time depends on it.
    #[inline]
    fn movement(self, lane: usize, distance: f64) -> Movement {
        let (sum, change) = self.sum_and_change(lane);
        let gain = self.prediction.gain as f64 / (1u64 << GAIN_BITS) as f64;
        Movement { distance, speed: sum as f64 * gain, speed_up: change as f64 * gain }
    }

    /// Adds how far a field's numbers moved to `fit`.
    #[inline]
    pub(super) fn fit_numbers(self, number: Number, bits: u32, old: &[u64], new: &[u64], fit: &mut Fit) {
        for (lane, (&old, &new)) in old.iter().zip(new).enumerate() {
            let moved = match number {
                Number::Float { bits } => (float(new, bits) - float(old, bits)) / FLOAT_STEP,
                _ => wrap(new.wrapping_sub(old), bits) as f64,
            };
            fit.add(self.movement(lane, moved));
        }
    }

    /// Adds how far a rotation turned to `fit`, in the steps of its code.
    pub(super) fn fit_rotation(self, rotation: Rotation, old: u64, new: u64, fit: &mut Fit) {
        let steps_per_radian = rotation.half() as f64 * core::f64::consts::FRAC_1_SQRT_2;
        for (lane, radians) in turn::between(rotation, old, new).into_iter().enumerate() {
            let Movement { distance, speed, speed_up } = self.movement(lane, radians * steps_per_radian);
            let in_steps = |speed: f64| speed * turn::RADIANS_PER_STEP * steps_per_radian;
            fit.add(Movement { distance, speed: in_steps(speed), speed_up: in_steps(speed_up) });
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
