//! Reads an update. Parsing needs no baseline; applying what was parsed does.

use bitvec::vec::BitVec;

use super::coder::{Coding, FieldCoder};
use super::collection::{Collection, EditScript};
use super::elapsed::Elapsed;
use super::mask::{self, Mask};
use super::plan::Plan;
use super::predict::{Prediction, advanced};
use super::{residual, turn};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::{Encoded, MAX_LANES, Shared, State, read_word};
use crate::quantize::{Number, Rotation};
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
    base: Option<&State>,
    state: &mut State,
    mask: &mut BitVec,
    r: &mut BitReader<'_>,
    seen: &mut impl FnMut(usize, usize),
) -> Result<(), DecodeError> {
    let mut receiver = Receiver { base, state };
    for_each_field(plan, base.is_some(), mask, r, |handle, motion, r| {
        let start = r.position();
        receiver.read(&plan.coders.fields[handle], motion, r)?;
        seen(handle, r.position() - start);
        Ok(())
    })
}

/// Moves past an update whose baseline, if it has one, is not at hand, and sets `mask` to its fields.
///
/// # Errors
///
/// If the bits are cut short or malformed.
pub fn skip_update(plan: &Plan, has_base: bool, mask: &mut BitVec, r: &mut BitReader<'_>) -> Result<(), DecodeError> {
    for_each_field(plan, has_base, mask, r, |handle, _, r| {
        let field = &plan.coders.fields[handle];
        if !has_base || parse_change(field, &mut [0; MAX_LANES], r)?.is_none() {
            parse_full(field, &mut [0; MAX_LANES][..field.at.len()], r)?;
        }
        Ok(())
    })
}

/// What predicts a field.
type Motion<'a> = Option<(&'a Prediction, Mask<'a>, Elapsed)>;

/// Reads the mask and the time, and has `read` take each field in the order of the wire.
fn for_each_field(
    plan: &Plan,
    has_base: bool,
    mask: &mut BitVec,
    r: &mut BitReader<'_>,
    mut read: impl FnMut(usize, Motion<'_>, &mut BitReader<'_>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let coders = &plan.coders;
    mask::read(r, coders.fields.len(), mask)?;
    let mask = Mask::new(mask, coders.fields.len());
    let located = |handle: usize| move |error: DecodeError| error.at(plan.fields()[handle].site);
    for handle in mask.handles() {
        if !(has_base && coders.fields[handle].predicted) {
            read(handle, None, r).map_err(located(handle))?;
        }
    }

    let mut predictions = coders.predictions(mask).peekable();
    let Some(first) = predictions.peek().filter(|_| has_base) else {
        return Ok(());
    };
    let elapsed = Elapsed::read(r).map_err(located(first.handle))?;
    for prediction in predictions {
        read(prediction.handle, Some((prediction, mask, elapsed)), r).map_err(located(prediction.handle))?;
    }
    Ok(())
}

/// Reads a field that is sent in full, into `words` or as a cell.
fn parse_full(field: &FieldCoder, words: &mut [u64], r: &mut BitReader<'_>) -> Result<Option<Shared>, DecodeError> {
    match field.coding {
        Coding::Numbers { number, .. } => number.read(words, r)?,
        Coding::Rotation(rotation) => words[0] = valid_rotation(rotation, r.read_bits(rotation.code_bits())?)?,
        Coding::Word(skip) => words[0] = read_word(skip, r)?,
        Coding::Value(skip) => return Ok(Some([Encoded::read(r, skip)?].into_iter().collect())),
        Coding::Collection(ref items) => return items.read_full(r).map(Some),
    }
    Ok(None)
}

/// A field's change, whose differences are in the lanes that were passed to [`parse_change`].
enum Change<'a> {
    Numbers { number: Number, bits: u32 },
    Rotation { rotation: Rotation, omitted: Option<usize> },
    Collection(&'a Collection, EditScript),
}

/// Reads a field's change, or nothing if the field is always sent in full.
fn parse_change<'a>(
    field: &'a FieldCoder,
    lanes: &mut [i64; MAX_LANES],
    r: &mut BitReader<'_>,
) -> Result<Option<Change<'a>>, DecodeError> {
    Ok(Some(match field.coding {
        Coding::Numbers { number, wrap: Some(bits) } => {
            residual::read(r, &mut lanes[..field.at.len()], bits)?;
            Change::Numbers { number, bits }
        }
        Coding::Rotation(rotation) => {
            let omitted = if r.read_bool()? { Some(r.read_bits(2)? as usize) } else { None };
            residual::read(r, &mut lanes[..3], rotation.bits())?;
            Change::Rotation { rotation, omitted }
        }
        Coding::Collection(ref items) => Change::Collection(items, items.read_edits(r)?),
        _ => return Ok(None),
    }))
}

struct Receiver<'a> {
    base: Option<&'a State>,
    state: &'a mut State,
}

impl Receiver<'_> {
    fn read(&mut self, field: &FieldCoder, motion: Motion<'_>, r: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let mut lanes = [0; MAX_LANES];
        if let Some(base) = self.base
            && let Some(change) = parse_change(field, &mut lanes, r)?
        {
            let steps = motion.map_or([0; MAX_LANES], |(prediction, mask, elapsed)| {
                prediction.rates(mask, base, self.state).advance(elapsed)
            });
            return self.apply(field, base, change, &lanes, &steps);
        }
        // A cell's index may lie past the words, and it takes none.
        let words = self.state.words.get_mut(field.at.clone()).unwrap_or_default();
        if let Some(cell) = parse_full(field, words, r)? {
            self.state.shared[field.at.start] = cell;
        }
        Ok(())
    }

    fn apply(
        &mut self,
        field: &FieldCoder,
        base: &State,
        change: Change<'_>,
        lanes: &[i64],
        steps: &[i64],
    ) -> Result<(), DecodeError> {
        let at = field.at.start;
        match change {
            Change::Numbers { number, bits } => {
                for (lane, at) in field.at.clone().enumerate() {
                    let expected = advanced(number, base.words[at], steps[lane]);
                    let word = expected.wrapping_add(lanes[lane] as u64) & low_bits(bits);
                    if !number.is_valid(word) {
                        return Err(DecodeErrorKind::OutOfRange.into());
                    }
                    self.state.words[at] = word;
                }
            }
            Change::Rotation { rotation, omitted } => {
                let (old, half) = (base.words[at], rotation.half());
                let omitted = omitted.unwrap_or(rotation.split(old).0);
                let expected = turn::expected(rotation, old, [steps[0], steps[1], steps[2]], omitted);
                let wrapped = |lane: usize| ((expected[lane] + lanes[lane] + half) & (2 * half + 1)) - half;
                self.state.words[at] = valid_rotation(rotation, rotation.join(omitted, [0, 1, 2].map(wrapped)))?;
            }
            Change::Collection(items, script) => self.state.shared[at] = items.apply(script, &base.shared[at])?,
        }
        Ok(())
    }
}

fn valid_rotation(rotation: Rotation, code: u64) -> Result<u64, DecodeError> {
    if rotation.is_valid(code) { Ok(code) } else { Err(DecodeErrorKind::OutOfRange.into()) }
}
