//! Writes an update.

use bitvec::slice::BitSlice;

use super::elapsed::{Elapsed, Fit};
use super::field::{Code, Field};
use super::mask::Mask;
use super::plan::Plan;
use super::predict::advanced;
use super::residual::{self, wrap};
use super::table::Table;
use super::turn;
use crate::quantize::Rotation;
use crate::state::{MAX_LANES, State, write_word};
use crate::stream::BitWriter;

/// Writes `mask`, then the fields of `new` that it selects: as differences from `base`, or in full
/// without one.
///
/// Nothing is read from either state but those fields and their rates, so hidden values leave no trace.
pub fn write_update(plan: &Plan, mask: &BitSlice, base: Option<&State>, new: &State, w: &mut BitWriter<'_>) {
    let table = &plan.table;
    let mask = Mask::new(mask, table.fields.len());
    mask.write(w);
    for handle in mask.handles() {
        let field = &table.fields[handle];
        match base {
            None => write_full(field, new, w),
            Some(_) if field.predicted => {}
            Some(base) => write_change(field, base, new, &mut [0; MAX_LANES], w),
        }
    }

    let mut predictions = table.predictions(mask).peekable();
    let (Some(base), Some(_)) = (base, predictions.peek()) else {
        return;
    };
    let elapsed = fit_elapsed(table, mask, base, new);
    elapsed.write(w);
    for prediction in predictions {
        let field = &table.fields[prediction.handle];
        let mut steps = prediction.rates(mask, base, new).advance(elapsed);
        write_change(field, base, new, &mut steps, w);
    }
}

/// Fits the time to the numbers that moved. Rotations are slower to fit and follow their rates less
/// closely, so they count only if nothing else tells the time.
fn fit_elapsed(table: &Table, mask: Mask<'_>, base: &State, new: &State) -> Elapsed {
    let mut fit = Fit::default();
    for prediction in table.predictions(mask) {
        let Field { code, at, .. } = &table.fields[prediction.handle];
        if let Code::Numbers { number, wrap: Some(bits) } = *code {
            let rates = prediction.rates(mask, base, new);
            rates.fit_numbers(number, bits, &base.words[at.clone()], &new.words[at.clone()], &mut fit);
        }
    }
    for prediction in table.predictions(mask) {
        let Field { code, at, .. } = &table.fields[prediction.handle];
        if let Code::Rotation(rotation) = *code
            && !fit.tells_the_time()
        {
            let rates = prediction.rates(mask, base, new);
            rates.fit_rotation(rotation, base.words[at.start], new.words[at.start], &mut fit);
        }
    }
    fit.best()
}

fn write_full(Field { code, at, .. }: &Field, new: &State, w: &mut BitWriter<'_>) {
    match code {
        Code::Numbers { number, .. } => number.write(&new.words[at.clone()], w),
        Code::Rotation(rotation) => w.write_bits(new.words[at.start], rotation.code_bits()),
        Code::Word(_) => write_word(new.words[at.start], w),
        Code::Value(_) => new.shared[at.start].items().iter().for_each(|item| item.write(w)),
        Code::Items(items) => items.write_full(new.shared[at.start].items(), w),
    }
}

/// `lanes` comes in as the steps that each lane is expected to have moved.
fn write_change(field: &Field, base: &State, new: &State, lanes: &mut [i64; MAX_LANES], w: &mut BitWriter<'_>) {
    let at = field.at.clone();
    match field.code {
        Code::Numbers { number, wrap: Some(bits) } => {
            let lanes = &mut lanes[..at.len()];
            for ((lane, &old), &new) in lanes.iter_mut().zip(&base.words[at.clone()]).zip(&new.words[at]) {
                *lane = wrap(new.wrapping_sub(advanced(number, old, *lane)), bits);
            }
            residual::write(w, lanes, bits);
        }
        Code::Rotation(rotation) => {
            let turn = [lanes[0], lanes[1], lanes[2]];
            write_turn(rotation, base.words[at.start], new.words[at.start], turn, w);
        }
        Code::Items(ref items) => items.write_edits(base.shared[at.start].items(), new.shared[at.start].items(), w),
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
