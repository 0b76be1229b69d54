//! Writes an update.

use bitvec::slice::BitSlice;

use super::coder::{Coding, FieldCoder};
use super::coders::Coders;
use super::elapsed::{Elapsed, Fit};
use super::mask::Mask;
use super::plan::Plan;
use super::predict::advanced;
use super::residual::{self, wrap};
use super::turn;
use crate::object::{MAX_LANES, State, write_word};
use crate::quantize::Rotation;
use crate::stream::BitWriter;

/// Writes `mask`, then the fields of `new` that it selects: as differences from `base`, or in full
/// without one.
///
/// Nothing is read from either state but those fields and their rates, so hidden values leave no trace.
pub fn write_update(plan: &Plan, mask: &BitSlice, base: Option<&State>, new: &State, w: &mut BitWriter<'_>) {
    let coders = &plan.coders;
    let mask = Mask::new(mask, coders.fields.len());
    mask.write(w);
    for handle in mask.handles() {
        let field = &coders.fields[handle];
        match base {
            None => write_full(field, new, w),
            Some(_) if field.predicted => {}
            Some(base) => write_change(field, base, new, &mut [0; MAX_LANES], w),
        }
    }

    let mut predictions = coders.predictions(mask).peekable();
    let (Some(base), Some(_)) = (base, predictions.peek()) else {
        return;
    };
    let elapsed = fit_elapsed(coders, mask, base, new);
    elapsed.write(w);
    for prediction in predictions {
        let field = &coders.fields[prediction.handle];
        let mut steps = prediction.rates(mask, base, new).advance(elapsed);
        write_change(field, base, new, &mut steps, w);
    }
}

/// Fits the time to the numbers that moved. Rotations are slower to fit and follow their rates less
/// closely, so they count only if nothing else tells the time.
fn fit_elapsed(coders: &Coders, mask: Mask<'_>, base: &State, new: &State) -> Elapsed {
    let mut fit = Fit::default();
    for prediction in coders.predictions(mask) {
        let FieldCoder { coding, at, .. } = &coders.fields[prediction.handle];
        if let Coding::Numbers { number, wrap: Some(bits) } = *coding {
            let rates = prediction.rates(mask, base, new);
            rates.fit_numbers(number, bits, &base.words[at.clone()], &new.words[at.clone()], &mut fit);
        }
    }
    for prediction in coders.predictions(mask) {
        let FieldCoder { coding, at, .. } = &coders.fields[prediction.handle];
        if let Coding::Rotation(rotation) = *coding
            && !fit.is_reliable()
        {
            let rates = prediction.rates(mask, base, new);
            rates.fit_rotation(rotation, base.words[at.start], new.words[at.start], &mut fit);
        }
    }
    fit.best()
}

fn write_full(FieldCoder { coding, at, .. }: &FieldCoder, new: &State, w: &mut BitWriter<'_>) {
    match coding {
        Coding::Numbers { number, .. } => number.write(&new.words[at.clone()], w),
        Coding::Rotation(rotation) => w.write_bits(new.words[at.start], rotation.code_bits()),
        Coding::Word(_) => write_word(new.words[at.start], w),
        Coding::Value(_) => new.shared[at.start].items().iter().for_each(|item| item.write(w)),
        Coding::Collection(items) => items.write_full(new.shared[at.start].items(), w),
    }
}

/// `lanes` comes in as the steps that each lane is expected to have moved.
fn write_change(field: &FieldCoder, base: &State, new: &State, lanes: &mut [i64; MAX_LANES], w: &mut BitWriter<'_>) {
    let at = field.at.clone();
    match field.coding {
        Coding::Numbers { number, wrap: Some(bits) } => {
            let lanes = &mut lanes[..at.len()];
            for ((lane, &old), &new) in lanes.iter_mut().zip(&base.words[at.clone()]).zip(&new.words[at]) {
                *lane = wrap(new.wrapping_sub(advanced(number, old, *lane)), bits);
            }
            residual::write(w, lanes, bits);
        }
        Coding::Rotation(rotation) => {
            let turn = [lanes[0], lanes[1], lanes[2]];
            write_turn(rotation, base.words[at.start], new.words[at.start], turn, w);
        }
        Coding::Collection(ref items) => {
            items.write_edits(base.shared[at.start].items(), new.shared[at.start].items(), w)
        }
        _ => write_full(field, new, w),
    }
}

fn write_turn(rotation: Rotation, old: u64, new: u64, turn: [i64; 3], w: &mut BitWriter<'_>) {
    let (omitted, mut lanes) = rotation.split(new);
    if omitted == rotation.split(old).0 {
        w.write_bool(false);
    } else {
        w.write_bits((omitted as u64) << 1 | 1, 3);
    }
    for (lane, expected) in lanes.iter_mut().zip(turn::expected(rotation, old, turn, omitted)) {
        *lane = wrap((*lane - expected) as u64, rotation.bits());
    }
    residual::write(w, &lanes, rotation.bits());
}
