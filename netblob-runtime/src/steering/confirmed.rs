//! The server's state of an object at one tick, and how a prediction differs from it.

use std::fmt;
use std::marker::PhantomData;

use bitvec::vec::BitVec;
use netblob_core::Replicated;
use netblob_core::internal::{self, Kind, MAX_LANES, Number, Place, Plan, PlanField, Scratch, State};

use crate::error::Error;
use crate::show;
use crate::tick::Tick;

/// The server's state of an object at one tick, to hold a prediction against. [`Client::confirm`](crate::Client::confirm)
/// fills it. It keeps its buffers, so one that is used again allocates nothing.
pub struct Confirmed<T> {
    plan: Plan,
    pub(crate) tick: Tick,
    pub(crate) teleported: Option<Tick>,
    pub(crate) last_missed: Option<Tick>,
    pub(crate) state: State,
    /// The fields whose changes this client gets. No other is compared.
    pub(crate) fields: BitVec,
    predicted: State,
    differing: BitVec,
    scratch: Scratch,
    object: PhantomData<fn() -> T>,
}

/// How a prediction stands to the server's state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Comparison {
    /// They are equal: exactly in `predict` fields, and when quantized in the others.
    Equal,
    /// Only floats differ, by no more than a step.
    WithinStep(Difference),
    /// This is the first field that differs by more.
    Differs(Difference),
}

/// One field in which a prediction is not the server's state. It prints as the field's name and both values.
#[derive(Clone)]
pub struct Difference {
    field: &'static str,
    kind: Kind,
    predicted: [u64; MAX_LANES],
    confirmed: [u64; MAX_LANES],
}

impl<T: Replicated> Confirmed<T> {
    /// One of tick 0 with no fields, which equals any prediction.
    pub fn new() -> Self {
        let plan = Plan::new(T::LAYOUT);
        let fields = BitVec::repeat(false, plan.fields().len());
        Self {
            tick: Tick::default(),
            teleported: None,
            last_missed: None,
            state: plan.blank(),
            predicted: plan.blank(),
            differing: fields.clone(),
            fields,
            plan,
            scratch: Scratch::default(),
            object: PhantomData,
        }
    }

    /// The tick after which the object had this state.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// A recent tick in which the server [teleported](crate::Server::teleport) the object, if the client steers it or
    /// is among its predictors.
    pub fn teleported(&self) -> Option<Tick> {
        self.teleported
    }

    /// The last tick in which the server missed an input of this client's, or applied a press late. A tick whose
    /// report has not arrived counts as one.
    pub fn last_missed(&self) -> Option<Tick> {
        self.last_missed
    }

    /// Makes a value of the game's own the one to compare with, in all its replicated fields.
    ///
    /// # Errors
    /// If the value is outside its declaration.
    pub fn set(&mut self, tick: Tick, value: &T) -> Result<(), Error> {
        internal::capture(value, None, &mut self.state, &mut self.scratch)?;
        self.fields.fill(true);
        (self.tick, self.teleported, self.last_missed) = (tick, None, None);
        Ok(())
    }

    /// Compares a prediction for this tick with it.
    ///
    /// # Errors
    /// If the prediction is outside its declaration.
    pub fn compare(&mut self, predicted: &T) -> Result<Comparison, Error> {
        self.differing.copy_from_bitslice(&self.fields);
        internal::capture(predicted, Some(&self.fields), &mut self.predicted, &mut self.scratch)?;
        let mut comparison = Comparison::Equal;
        for handle in self.fields.iter_ones() {
            let field = &self.plan.fields()[handle];
            if !field.place.differs(&self.predicted, &self.state) {
                self.differing.set(handle, false);
                continue;
            }
            // An exact form goes by the name and the step of the field before it.
            let named = if field.is_exact { &self.plan.fields()[handle - 1] } else { field };
            let difference = || Difference::new(named.site, field, &self.predicted, &self.state);
            match comparison {
                Comparison::Differs(_) => {}
                _ if !field.is_exact && !difference().is_within_step() => {
                    comparison = Comparison::Differs(difference())
                }
                Comparison::Equal => comparison = Comparison::WithinStep(difference()),
                Comparison::WithinStep(_) => {}
            }
        }
        Ok(comparison)
    }

    /// Compares, and gives the prediction the server's value of each field that differs. It fires no notify, and leaves
    /// the `skip` fields alone.
    ///
    /// # Errors
    /// If the prediction was outside its declaration, in which case all its fields are overwritten.
    pub fn correct(&mut self, predicted: &mut T) -> Result<Comparison, Error> {
        let comparison = self.compare(predicted);
        if self.differing.any() {
            internal::overwrite(predicted, &self.state, &self.fields, &self.differing)?;
        }
        comparison
    }
}

impl<T: Replicated> Default for Confirmed<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Confirmed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Confirmed").field("tick", &self.tick).finish_non_exhaustive()
    }
}

impl Difference {
    fn new(site: &'static str, field: &PlanField, predicted: &State, confirmed: &State) -> Self {
        let words = |state: &State| {
            let mut words = [0; MAX_LANES];
            if let Place::Words(range) = &field.place {
                words[..range.len()].copy_from_slice(&state.words[range.clone()]);
            }
            words
        };
        Self { field: site, kind: field.kind, predicted: words(predicted), confirmed: words(confirmed) }
    }

    /// The field, as `Type.field`.
    pub fn field(&self) -> &'static str {
        self.field
    }

    fn is_within_step(&self) -> bool {
        let mut lanes = self.predicted.iter().zip(&self.confirmed).map(|(a, b)| a.wrapping_sub(*b));
        match self.kind {
            Kind::Numbers { number: Number::Fixed { .. } | Number::Step { .. }, .. } => {
                lanes.all(|steps| (steps as i64).unsigned_abs() <= 1)
            }
            Kind::Numbers { number: Number::Angle { bits }, .. } => {
                lanes.all(|steps| steps.wrapping_add(1) & internal::low_bits(bits) <= 2)
            }
            Kind::Rotation(rotation) => {
                let ((a_omitted, a), (b_omitted, b)) =
                    (rotation.split(self.predicted[0]), rotation.split(self.confirmed[0]));
                a_omitted == b_omitted && a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1)
            }
            _ => false,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |words: &[u64]| show::words(self.kind, &words[..self.kind.words()]);
        match text(&self.predicted).zip(text(&self.confirmed)) {
            Some((predicted, confirmed)) => {
                write!(f, "`{}` was predicted as {predicted}, and is {confirmed}", self.field)
            }
            None => write!(f, "`{}` is not as predicted", self.field),
        }
    }
}

impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Difference").field(&format_args!("{self}")).finish()
    }
}
