//! Reads an update. Parsing needs no baseline; applying what was parsed does.

use super::coder::{Coding, FieldCoder};
use super::format::{Format, Site, Turn};
use super::mask::{self, Mask};
use super::packet::PacketFormat;
use super::plan::Plan;
use super::predict::{Motion, advanced};
use super::{nested, turn};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::{FieldMask, MAX_LANES, State, StateRef, read_word};
use crate::quantize::{Number, Rotation};
use crate::schema::PlanField;
use crate::stream::{BitReader, low_bits};

/// Reads what [`write_update`](super::write_update) wrote against `base`, sets `mask` to the fields
/// that it holds, and overwrites those in `state`. `seen` gets each field's handle and bits.
///
/// # Errors
///
/// If the bits are cut short, or would give a field a value outside its declaration. `state` may
/// then be partly overwritten.
pub fn read_update(
    plan: &Plan,
    base: Option<StateRef<'_>>,
    state: &mut State,
    mask: &mut FieldMask,
    r: &mut BitReader<'_>,
    seen: &mut impl FnMut(usize, usize),
) -> Result<(), DecodeError> {
    let State { words, shared } = state;
    let receiver = Receiver { base: base.map(|base| base.words), words };
    read_fields::<PacketFormat>(plan, receiver, mask, r, seen, |field, cell, r| {
        shared[cell] = nested::read_field(field.shape, base.map(|base| &base.shared[cell]), r)?;
        Ok(())
    })
}

/// Reads an update into the receiver's words. `read_cell` reads each field that takes none, given the index of its cell.
#[inline]
pub(super) fn read_fields<F: Format>(
    plan: &Plan,
    mut receiver: Receiver<'_>,
    mask: &mut FieldMask,
    r: &mut BitReader<'_>,
    seen: &mut impl FnMut(usize, usize),
    mut read_cell: impl FnMut(&PlanField, usize, &mut BitReader<'_>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let mut format = F::default();
    for_each_field::<F>(plan, receiver.base.is_some(), mask, r, |handle, site, r| {
        let start = r.position();
        match site.field.coding {
            Coding::Cell => read_cell(&plan.fields()[handle], site.field.at.start, r)?,
            _ => receiver.read(&mut format, site, r)?,
        }
        seen(handle, r.position() - start);
        Ok(())
    })
}

/// Moves past an update whose baseline, if it has one, is not at hand, and sets `mask` to its fields.
///
/// # Errors
///
/// If the bits are cut short or malformed.
pub fn skip_update(
    plan: &Plan,
    has_base: bool,
    mask: &mut FieldMask,
    r: &mut BitReader<'_>,
) -> Result<(), DecodeError> {
    let mut format = PacketFormat::default();
    for_each_field::<PacketFormat>(plan, has_base, mask, r, |handle, site, r| {
        let field = site.field;
        if matches!(field.coding, Coding::Cell) {
            return nested::skip_field(plan.fields()[handle].shape, has_base, r);
        }
        if !has_base || parse_change(&mut format, site, &mut [0; MAX_LANES], r)?.is_none() {
            parse_full(field, &mut [0; MAX_LANES][..field.at.len()], r)?;
        }
        Ok(())
    })
}

/// Reads the mask and the time, and has `read` take each field in the order of the wire.
fn for_each_field<F: Format>(
    plan: &Plan,
    has_base: bool,
    mask: &mut FieldMask,
    r: &mut BitReader<'_>,
    mut read: impl FnMut(usize, Site<'_>, &mut BitReader<'_>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let coders = &plan.coders;
    match has_base {
        true => F::read_mask(coders, r, mask)?,
        false => mask::read(r, coders.fields.len(), mask)?,
    }
    let mask = Mask::new(mask, coders.fields.len());
    let located = |handle: usize| move |error: DecodeError| error.at(plan.fields()[handle].site);
    for handle in mask.handles() {
        let field = &coders.fields[handle];
        if !(has_base && field.predicted) {
            read(handle, Site { field, motion: None }, r).map_err(located(handle))?;
        }
    }

    let mut predictions = coders.predictions(mask).peekable();
    let Some(first) = predictions.peek().filter(|_| has_base) else {
        return Ok(());
    };
    let elapsed = F::read_time(r).map_err(located(first.handle))?.elapsed::<F>();
    for prediction in predictions {
        let (handle, motion) = (prediction.handle, Motion { prediction, mask, elapsed });
        read(handle, Site { field: &coders.fields[handle], motion: Some(&motion) }, r).map_err(located(handle))?;
    }
    Ok(())
}

/// Reads a field that is sent in full.
fn parse_full(field: &FieldCoder, words: &mut [u64], r: &mut BitReader<'_>) -> Result<(), DecodeError> {
    match field.coding {
        Coding::Numbers { number, .. } => number.read(words, r)?,
        Coding::Rotation(rotation) => words[0] = valid_rotation(rotation, r.read_bits(rotation.code_bits())?)?,
        Coding::Word(skip) => words[0] = read_word(skip, r)?,
        Coding::Cell => unreachable!("a cell has no words"),
    }
    Ok(())
}

/// A field's change. The residuals of numbers are in the lanes that were passed to [`parse_change`].
enum Change {
    Numbers { number: Number, bits: u32 },
    Rotation(Rotation, Turn),
}

/// Reads a field's change, or nothing if the field is always sent in full.
fn parse_change(
    format: &mut impl Format,
    site: Site<'_>,
    lanes: &mut [i64; MAX_LANES],
    r: &mut BitReader<'_>,
) -> Result<Option<Change>, DecodeError> {
    Ok(Some(match site.field.coding {
        Coding::Numbers { number, wrap: Some(bits) } => {
            format.read_numbers(site, &mut lanes[..site.field.at.len()], bits, r)?;
            Change::Numbers { number, bits }
        }
        Coding::Rotation(rotation) => Change::Rotation(rotation, format.read_turn(site, rotation.bits(), r)?),
        _ => return Ok(None),
    }))
}

/// The words of the baseline, and those that an update overwrites.
pub(super) struct Receiver<'a> {
    pub(super) base: Option<&'a [u64]>,
    pub(super) words: &'a mut [u64],
}

impl Receiver<'_> {
    fn read<F: Format>(&mut self, format: &mut F, site: Site<'_>, r: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let mut lanes = [0; MAX_LANES];
        if let Some(base) = self.base
            && let Some(change) = parse_change(format, site, &mut lanes, r)?
        {
            let steps = site.motion.map_or([0; MAX_LANES], |motion| motion.steps(base, self.words));
            return self.apply::<F>(site.field, base, change, &lanes, &steps);
        }
        parse_full(site.field, &mut self.words[site.field.at.clone()], r)
    }

    fn apply<F: Format>(
        &mut self,
        field: &FieldCoder,
        base: &[u64],
        change: Change,
        lanes: &[i64],
        steps: &[i64],
    ) -> Result<(), DecodeError> {
        let at = field.at.start;
        match change {
            Change::Numbers { number, bits } => {
                for (lane, at) in field.at.clone().enumerate() {
                    let expected = advanced(number, base[at], steps[lane]);
                    let word = expected.wrapping_add(lanes[lane] as u64) & low_bits(bits);
                    if !number.is_valid(word) {
                        return Err(DecodeErrorKind::OutOfRange.into());
                    }
                    self.words[at] = word;
                }
            }
            Change::Rotation(rotation, Turn { omitted, residuals }) => {
                let (old, half) = (base[at], rotation.half());
                let omitted = omitted.or(F::usually_omitted(rotation, old));
                let (omitted, expected) = turn::expected(rotation, old, [steps[0], steps[1], steps[2]], omitted);
                let wrapped = |lane: usize| ((expected[lane] + residuals[lane] + half) & (2 * half + 1)) - half;
                self.words[at] = valid_rotation(rotation, rotation.join(omitted, [0, 1, 2].map(wrapped)))?;
            }
        }
        Ok(())
    }
}

fn valid_rotation(rotation: Rotation, code: u64) -> Result<u64, DecodeError> {
    if rotation.is_valid(code) { Ok(code) } else { Err(DecodeErrorKind::OutOfRange.into()) }
}
