//! How each field of a type is coded against a baseline, worked out once per type.

use alloc::vec::Vec;
use core::ops::Range;

use super::items::Items;
use super::mask::Mask;
use super::predict::Prediction;
use crate::quantize::Rotation;
use crate::state::{Condition, Kind, Number, Place, PlanField, Skip};

/// Lanes this narrow are sent in full: saying a difference's width would cost more than it saves.
const NARROW_LANE: u32 = 4;
/// So are whole fields this narrow.
const NARROW_FIELD: u32 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// By handle.
    pub(super) fields: Vec<Field>,
    /// In the order in which they are sent: each after the field that is its rate.
    predictions: Vec<Prediction>,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub(super) code: Code,
    /// Its words in a state, or its one shared cell.
    pub(super) at: Range<usize>,
    /// Whether it has an entry in [`Table::predictions`].
    pub(super) predicted: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    /// Differences are taken modulo 2 to the power of `wrap`; without it, none are.
    Numbers {
        number: Number,
        wrap: Option<u32>,
    },
    Rotation(Rotation),
    Word(Skip),
    Value(Skip),
    Items(Items),
}

impl Table {
    pub(crate) fn new(plan: &[PlanField]) -> Self {
        let mut fields: Vec<_> = plan.iter().map(Field::new).collect();
        let mut predictions: Vec<_> =
            (0..plan.len()).filter_map(|handle| Prediction::new(&fields, handle, shared_rate(plan, handle)?)).collect();
        predictions.sort_by_key(|prediction| chain_length(plan, prediction.handle));
        for prediction in &predictions {
            fields[prediction.handle].predicted = true;
        }
        Self { fields, predictions }
    }

    /// The predictions of the fields in `mask`.
    #[inline]
    pub(super) fn predictions(&self, mask: Mask<'_>) -> impl Iterator<Item = &Prediction> {
        self.predictions.iter().filter(move |prediction| mask.contains(prediction.handle))
    }
}

/// The field's rate, if whoever gets the field's changes is sure to hold the sender's value of it.
fn shared_rate(plan: &[PlanField], handle: usize) -> Option<usize> {
    let rate = plan[handle].rate?;
    let is_shared = [Condition::Always, plan[handle].condition].contains(&plan[rate].condition);
    (is_shared && chain_length(plan, handle) <= plan.len()).then_some(rate)
}

/// The number of fields on the way from this one through its rate, that one's rate, and so on.
/// It is more than there are fields if the way runs in a circle.
fn chain_length(plan: &[PlanField], handle: usize) -> usize {
    let chain = core::iter::successors(Some(handle), |&handle| plan[handle].rate);
    chain.take(plan.len() + 1).count()
}

impl Field {
    fn new(field: &PlanField) -> Self {
        let code = match field.kind {
            Kind::Numbers { lanes, number } => {
                let bits = number.fixed_bits().unwrap_or(u64::BITS);
                let is_wide = bits > NARROW_LANE && bits * lanes as u32 > NARROW_FIELD;
                Code::Numbers { number, wrap: is_wide.then_some(bits) }
            }
            Kind::Rotation(rotation) => Code::Rotation(rotation),
            Kind::Word(skip) => Code::Word(skip),
            Kind::Value(skip) => Code::Value(skip),
            Kind::List { min_len, max_len, element } => Code::Items(Items::list(min_len, max_len, element)),
            Kind::Map { max_len, key, value } => Code::Items(Items::map(max_len, key, value)),
        };
        let at = match field.place {
            Place::Words(ref words) => words.clone(),
            Place::Shared(cell) => cell..cell + 1,
        };
        Self { code, at, predicted: false }
    }
}
