//! A type's field codes and predictions, worked out once.

use alloc::vec::Vec;

use super::coder::{Coding, FieldCoder};
use super::mask::Mask;
use super::predict::Prediction;
use crate::quantize::Number;
use crate::schema::{Condition, PlanField};

/// How many of a type's rates get a slot.
pub(super) const HINTING_RATES: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Coders {
    /// By handle.
    pub(super) fields: Vec<FieldCoder>,
    /// In the order in which they are sent: each after the field that is its rate.
    predictions: Vec<Prediction>,
    /// A bit for each of the first 64 fields that changes while the object moves: it has a rate, is one, or is blended.
    pub(super) moving: u64,
}

impl Coders {
    pub(super) fn new(plan: &[PlanField]) -> Self {
        let mut fields: Vec<_> = plan.iter().map(FieldCoder::new).collect();
        let mut predictions: Vec<_> =
            (0..plan.len()).filter_map(|handle| Prediction::new(&fields, handle, shared_rate(plan, handle)?)).collect();
        predictions.sort_by_key(|prediction| chain_length(plan, prediction.handle));
        let mut slots = 0..HINTING_RATES;
        for prediction in &mut predictions {
            fields[prediction.handle].predicted = true;
            let rate = &mut fields[prediction.rate_handle];
            if rate.rate_slot.is_none() && has_residuals_in_steps(rate) {
                rate.rate_slot = slots.next();
            }
            prediction.rate_slot = rate.rate_slot;
        }
        let with_rates = predictions.iter().flat_map(|prediction| [prediction.handle, prediction.rate_handle]);
        let blended = (0..plan.len()).filter(|&handle| plan[handle].interpolate);
        let moving = with_rates.chain(blended).fold(0, |all, handle| all | 1u64.unbounded_shl(handle as u32));
        Self { fields, predictions, moving }
    }

    /// The predictions of the fields in `mask`.
    #[inline]
    pub(super) fn predictions(&self, mask: Mask<'_>) -> impl Iterator<Item = &Prediction> {
        self.predictions.iter().filter(move |prediction| mask.contains(prediction.handle))
    }
}

fn has_residuals_in_steps(field: &FieldCoder) -> bool {
    matches!(field.coding, Coding::Numbers { number: Number::Fixed { .. } | Number::Step { .. }, wrap: Some(_) })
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
