//! Writes an update.

use super::coder::{Coding, FieldCoder};
use super::coders::Coders;
use super::elapsed::{Fit, Ticks};
use super::format::{Format, Site, Turn};
use super::mask::Mask;
use super::packet::PacketFormat;
use super::plan::Plan;
use super::predict::{Motion, advanced};
use super::residual::wrap;
use super::{nested, turn};
use crate::object::{FieldMask, MAX_LANES, State, write_word};
use crate::quantize::Rotation;
use crate::schema::PlanField;
use crate::stream::BitWriter;

/// Writes `mask`, then the fields of `new` that it selects: as differences from `base`, or in full
/// without one.
///
/// Nothing is read from either state but those fields and their rates, so hidden values leave no trace.
pub fn write_update(plan: &Plan, mask: &FieldMask, base: Option<&State>, new: &State, w: &mut BitWriter<'_>) {
    write_fields::<PacketFormat>(plan, mask, base.map(|base| &base.words[..]), &new.words, w, |field, cell, w| {
        nested::write_field(field.shape, base.map(|base| &base.shared[cell]), &new.shared[cell], w);
    });
}

/// Writes an update of these words. `write_cell` writes each field that takes none, given the index of its cell.
#[inline]
pub(super) fn write_fields<F: Format>(
    plan: &Plan,
    mask: &FieldMask,
    base: Option<&[u64]>,
    new: &[u64],
    w: &mut BitWriter<'_>,
    write_cell: impl Fn(&PlanField, usize, &mut BitWriter<'_>),
) {
    let coders = &plan.coders;
    let mask = Mask::new(mask, coders.fields.len());
    match base {
        Some(_) => F::write_mask(coders, mask, w),
        None => mask.write(w),
    }
    let mut format = F::default();
    for handle in mask.handles() {
        let field = &coders.fields[handle];
        match base {
            _ if matches!(field.coding, Coding::Cell) => write_cell(&plan.fields()[handle], field.at.start, w),
            None => write_full(field, new, w),
            Some(_) if field.predicted => {}
            Some(base) => write_change(&mut format, Site { field, motion: None }, base, new, w),
        }
    }

    let mut predictions = coders.predictions(mask).peekable();
    let (Some(base), Some(_)) = (base, predictions.peek()) else {
        return;
    };
    let ticks = fit_elapsed::<F>(coders, mask, base, new);
    F::time_code(ticks).write(w);
    for prediction in predictions {
        let motion = Motion { prediction, mask, elapsed: ticks.elapsed::<F>() };
        let site = Site { field: &coders.fields[prediction.handle], motion: Some(&motion) };
        write_change(&mut format, site, base, new, w);
    }
}

/// Fits the time to the numbers that moved. Rotations are slower to fit and follow their rates less
/// closely, so they count only if nothing else tells the time.
fn fit_elapsed<F: Format>(coders: &Coders, mask: Mask<'_>, base: &[u64], new: &[u64]) -> Ticks {
    let mut fit = Fit::default();
    for prediction in coders.predictions(mask) {
        let FieldCoder { coding, at, .. } = &coders.fields[prediction.handle];
        if let Coding::Numbers { number, wrap: Some(bits) } = *coding {
            let rates = prediction.rates(mask, base, new);
            rates.fit_numbers(number, bits, &base[at.clone()], &new[at.clone()], &mut fit);
        }
    }
    for prediction in coders.predictions(mask) {
        let FieldCoder { coding, at, .. } = &coders.fields[prediction.handle];
        if let Coding::Rotation(rotation) = *coding
            && !fit.is_reliable()
        {
            let rates = prediction.rates(mask, base, new);
            rates.fit_rotation(rotation, base[at.start], new[at.start], &mut fit);
        }
    }
    fit.best::<F>()
}

fn write_full(FieldCoder { coding, at, .. }: &FieldCoder, new: &[u64], w: &mut BitWriter<'_>) {
    match coding {
        Coding::Numbers { number, .. } => number.write(&new[at.clone()], w),
        Coding::Rotation(rotation) => w.write_bits(new[at.start], rotation.code_bits()),
        Coding::Word(_) => write_word(new[at.start], w),
        Coding::Cell => unreachable!("a cell has no words"),
    }
}

fn write_change<F: Format>(format: &mut F, site: Site<'_>, base: &[u64], new: &[u64], w: &mut BitWriter<'_>) {
    let at = site.field.at.clone();
    let mut steps = site.motion.map_or([0; MAX_LANES], |motion| motion.steps(base, new));
    match site.field.coding {
        Coding::Numbers { number, wrap: Some(bits) } => {
            // Each residual takes the place of its lane's expected steps.
            let lanes = &mut steps[..at.len()];
            for ((lane, &old), &new) in lanes.iter_mut().zip(&base[at.clone()]).zip(&new[at]) {
                *lane = wrap(new.wrapping_sub(advanced(number, old, *lane)), bits);
            }
            format.write_numbers(site, lanes, bits, w);
        }
        Coding::Rotation(rotation) => {
            let turn = unexpected_turn::<F>(rotation, base[at.start], new[at.start], [steps[0], steps[1], steps[2]]);
            format.write_turn(site, turn, rotation.bits(), w);
        }
        _ => write_full(site.field, new, w),
    }
}

/// How `new` differs from `old` after a turn of these `steps`.
fn unexpected_turn<F: Format>(rotation: Rotation, old: u64, new: u64, steps: [i64; 3]) -> Turn {
    let (omitted, sent) = rotation.split(new);
    let (omitted, expected) = match turn::expected(rotation, old, steps, F::usually_omitted(rotation, old)) {
        (usual, expected) if usual == omitted => (None, expected),
        _ => (Some(omitted), turn::expected(rotation, old, steps, Some(omitted)).1),
    };
    Turn { omitted, residuals: [0, 1, 2].map(|lane| wrap((sent[lane] - expected[lane]) as u64, rotation.bits())) }
}
