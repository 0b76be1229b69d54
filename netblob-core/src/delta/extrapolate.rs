//! Where the fields that have a `rate` will be after some time, if their rates hold.
//!
//! It is for drawing. Unlike `predict`, no other end has to get the same result.

use core::f64::consts::TAU;

use super::plan::Plan;
use super::turn;
use crate::object::{Kind, State, StateRef};
use crate::quantize::{Number, Rotation};
use crate::schema::{Place, PlanField};
use crate::stream::low_bits;

/// Makes `state` a copy of `before` in which each `interpolate` field has moved on by its rate. A field stops at the end
/// of its range.
pub fn extrapolate(plan: &Plan, before: StateRef<'_>, state: &mut State, seconds: f64) {
    state.copy_from(before);
    for field in plan.fields().iter().filter(|field| field.interpolate) {
        let Some(PlanField { place: Place::Words(rate_at), kind: Kind::Numbers { number: rate, .. }, .. }) =
            field.rate.map(|handle| &plan.fields()[handle])
        else {
            continue;
        };
        let Place::Words(at) = &field.place else { continue };
        let mut moves = before.words[rate_at.clone()].iter().map(|&word| value(*rate, word) * seconds);
        match (&field.kind, &mut state.words[at.clone()]) {
            (Kind::Numbers { number, .. }, words) => {
                words.iter_mut().zip(moves).for_each(|(word, by)| *word = moved(*number, *word, by));
            }
            (Kind::Rotation(rotation), [word]) => {
                *word = turned(*rotation, *word, core::array::from_fn(|_| moves.next().unwrap_or_default()));
            }
            _ => {}
        }
    }
}

fn value(number: Number, word: u64) -> f64 {
    match number {
        Number::Fixed { step, zero, .. } => (word as f64 - zero) * step,
        Number::Step { step, .. } => word as i64 as f64 * step,
        Number::Float { bits: 32 } => f32::from_bits(word as u32).into(),
        Number::Float { .. } => f64::from_bits(word),
        _ => 0.0,
    }
}

fn moved(number: Number, word: u64, by: f64) -> u64 {
    let steps = |step: f64| libm::round(by / step) as i64;
    match number {
        _ if !by.is_finite() => word,
        Number::Fixed { max, step, .. } => word.saturating_add_signed(steps(step)).min(max),
        Number::Step { max, step } => (word as i64).saturating_add(steps(step)).clamp(-(max as i64), max as i64) as u64,
        Number::Angle { bits } => word.wrapping_add_signed(steps(TAU / (1u128 << bits) as f64)) & low_bits(bits),
        Number::Float { bits: 32 } => ((value(number, word) + by) as f32).to_bits().into(),
        Number::Float { .. } => (value(number, word) + by).to_bits(),
        _ => word,
    }
}

/// The rotation after a turn of these radians about the world's axes.
fn turned(rotation: Rotation, code: u64, radians: [f64; 3]) -> u64 {
    let angle = libm::sqrt(radians.iter().map(|lane| lane * lane).sum());
    if !angle.is_normal() {
        return code;
    }
    let [x, y, z] = radians.map(|lane| lane / angle * libm::sin(angle / 2.0));
    let after = turn::product([x, y, z, libm::cos(angle / 2.0)], rotation.decode(code).map(f64::from));
    rotation.encode(after.map(|lane| lane as f32))
}
