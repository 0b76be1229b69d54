//! How one field is coded against a baseline.

use core::ops::Range;

use crate::object::{Kind, Skip};
use crate::quantize::{Number, Rotation};
use crate::schema::{Place, PlanField};

/// Lanes this narrow are sent in full: saying a difference's width would cost more than it saves.
const NARROW_LANE: u32 = 4;
/// So are whole fields this narrow.
const NARROW_FIELD: u32 = 8;

#[derive(Clone, Debug)]
pub(super) struct FieldCoder {
    pub(super) coding: Coding,
    /// Its words in a state, or its one shared cell.
    pub(super) at: Range<usize>,
    /// Whether it is sent after the elapsed time, against a prediction.
    pub(super) predicted: bool,
    /// For a rate whose residuals hint at those of the fields that it predicts: where an update remembers them.
    pub(super) rate_slot: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Coding {
    /// Differences are taken modulo 2 to the power of `wrap`; without it, none are.
    Numbers {
        number: Number,
        wrap: Option<u32>,
    },
    Rotation(Rotation),
    Word(Skip),
    /// It takes no words. Whoever writes or reads the update codes it.
    Cell,
}

impl FieldCoder {
    pub(super) fn new(field: &PlanField) -> Self {
        let coding = match field.kind {
            Kind::Numbers { lanes, number } => {
                let bits = number.fixed_bits().unwrap_or(u64::BITS);
                let is_wide = bits > NARROW_LANE && bits * lanes as u32 > NARROW_FIELD;
                Coding::Numbers { number, wrap: is_wide.then_some(bits) }
            }
            Kind::Rotation(rotation) => Coding::Rotation(rotation),
            Kind::Word(skip) => Coding::Word(skip),
            Kind::Value(_) | Kind::List { .. } | Kind::Map { .. } => Coding::Cell,
        };
        let at = match field.place {
            Place::Words(ref words) => words.clone(),
            Place::Shared(cell) => cell..cell + 1,
        };
        Self { coding, at, predicted: false, rate_slot: None }
    }
}
