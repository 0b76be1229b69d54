//! The versions of one object that a client keeps: as baselines, and to read it at a past moment.

use std::borrow::Cow;
use std::collections::VecDeque;

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Place, Plan, State};
use netblob_core::{DecodeError, Replicated};

use super::transition::Transition;
use crate::replication::format::view::View;
use crate::tick::{Clock, Moment, Tick};

/// Time alone keeps no more versions than this, as a server's clock may stand still.
const MOST_KEPT: usize = 4096;

/// Extrapolated states are quantized. They are made this many seconds apart and blended, so that motion stays even.
const EXTRAPOLATION_STEP: f64 = 0.05;

pub(crate) struct Version {
    pub(crate) clock: Clock,
    pub(crate) view: View,
    pub(crate) state: State,
    transition: Transition,
}

impl Version {
    pub(crate) fn restore<T: Replicated>(&self, plan: &Plan) -> Result<T, DecodeError> {
        internal::restore(&self.state, &self.view.shown_fields(plan))
    }

    /// The object some seconds later, by its `rate` fields.
    pub(crate) fn extrapolate<T: Replicated>(&self, plan: &Plan, seconds: f64) -> Result<T, DecodeError> {
        let after = |steps: f64| {
            let mut state = self.state.clone();
            internal::extrapolate(plan, &mut state, steps * EXTRAPOLATION_STEP);
            internal::restore::<T>(&state, &self.view.shown_fields(plan))
        };
        let steps = seconds / EXTRAPOLATION_STEP;
        let mut value = after(steps.floor())?;
        internal::blend(&mut value, &after(steps.floor() + 1.0)?, steps.fract() as f32);
        Ok(value)
    }
}

/// Never empty.
pub(crate) struct Versions {
    newest: Version,
    older: VecDeque<Version>,
}

impl Versions {
    pub(super) fn new(clock: Clock, view: View, state: State) -> Self {
        Self { newest: Version { clock, view, state, transition: Transition::default() }, older: VecDeque::new() }
    }

    #[inline]
    pub(crate) fn newest(&self) -> &Version {
        &self.newest
    }

    fn get(&self, index: usize) -> &Version {
        self.older.get(index).unwrap_or(&self.newest)
    }

    /// The index of the newest version from a tick or before, or else of the oldest.
    #[inline]
    fn index_at(&self, tick: Tick) -> usize {
        if self.newest.clock.tick <= tick {
            return self.older.len();
        }
        self.older.partition_point(|version| version.clock.tick <= tick).saturating_sub(1)
    }

    /// The version in force at a tick. If that has been dropped, the oldest kept is equal in every field that the server
    /// can still send a difference for.
    #[inline]
    pub(crate) fn at(&self, tick: Tick) -> &Version {
        self.get(self.index_at(tick))
    }

    /// Adds a newer version.
    #[inline]
    pub(super) fn push(&mut self, clock: Clock, view: View, state: State, transition: Transition) {
        self.older.push_back(std::mem::replace(&mut self.newest, Version { clock, view, state, transition }));
    }

    /// Drops the versions that had been replaced both by `tick` and by the time `nanos`, and returns one's buffers.
    #[inline]
    pub(super) fn forget_until(&mut self, tick: Tick, nanos: u64) -> Option<State> {
        let mut spare = None;
        while !self.older.is_empty()
            && let Clock { tick: replaced, nanos: replaced_nanos } = self.get(1).clock
            && replaced <= tick
            && (replaced_nanos <= nanos || self.older.len() > MOST_KEPT)
        {
            spare = self.older.pop_front().map(|version| version.state);
        }
        spare
    }

    /// Hands over all versions, and keeps a copy of the newest.
    pub(super) fn take(&mut self) -> Self {
        let Version { clock, view, ref state, .. } = self.newest;
        let copy = Self::new(clock, view, state.clone());
        std::mem::replace(self, copy)
    }

    /// The moment of a time, by the clocks of the versions around it.
    pub(super) fn moment_of(&self, nanos: u64) -> Moment {
        let next = self.older.partition_point(|version| version.clock.nanos <= nanos);
        Moment::between(self.get(next.saturating_sub(1)).clock, self.get(next).clock, nanos)
    }

    /// The version in force, with its index, and the next one if the moment lies between the two.
    fn around(&self, moment: Moment) -> (usize, &Version, Option<&Version>) {
        let index = self.index_at(moment.tick);
        let is_between = index < self.older.len() && self.get(index).clock.tick <= moment.tick;
        (index, self.get(index), is_between.then(|| self.get(index + 1)))
    }

    /// Whether the object at a moment is made up, for lack of the states around it.
    pub(crate) fn is_guess(&self, moment: Moment, plan: &Plan) -> bool {
        let (index, current, next) = self.around(moment);
        moment.tick < current.clock.tick
            || next.is_some_and(|next| next.transition.is_guess(moment))
            || self.borrowed_fields(index, plan).next().is_some()
    }

    /// The `interpolate` fields that a version hides and a later one shows, with that one. An object whose position has
    /// just come into view is drawn there, and not at the origin.
    fn borrowed_fields<'a>(&'a self, index: usize, plan: &'a Plan) -> impl Iterator<Item = (usize, &'a Version)> {
        let view = self.get(index).view;
        let hidden = plan.fields().iter().enumerate().filter(move |(_, f)| f.interpolate && !view.shows(f.condition));
        hidden.filter_map(move |(handle, field)| {
            let mut later = (index + 1..=self.older.len()).map(|index| self.get(index));
            Some((handle, later.find(|version| version.view.shows(field.condition))?))
        })
    }

    pub(crate) fn read<T: Replicated>(&self, moment: Moment, plan: &Plan) -> Result<T, DecodeError> {
        let (index, current, next) = self.around(moment);
        let (mut state, mut shown) = (Cow::Borrowed(&current.state), current.view.shown_fields(plan));
        for (handle, later) in self.borrowed_fields(index, plan) {
            copy_field(state.to_mut(), &later.state, &plan.fields()[handle].place);
            shown.set(handle, true);
        }
        let Some(next) = next else { return internal::restore(&state, &shown) };
        for handle in next.transition.switched(moment.tick) {
            copy_field(state.to_mut(), &next.state, &plan.fields()[handle].place);
        }
        let mut value = internal::restore(&state, &shown)?;
        if let Some(progress) = next.transition.progress(moment) {
            internal::blend(&mut value, &blend_target(&state, &shown, next, plan)?, progress);
        }
        Ok(value)
    }
}

/// What a state blends towards. A field that the `next` version hides stays as it is.
fn blend_target<T: Replicated>(state: &State, shown: &BitVec, next: &Version, plan: &Plan) -> Result<T, DecodeError> {
    let mut target = Cow::Borrowed(&next.state);
    for (field, _) in plan.fields().iter().zip(shown).filter(|(field, was)| **was && !next.view.shows(field.condition))
    {
        copy_field(target.to_mut(), state, &field.place);
    }
    internal::restore(&target, shown)
}

pub(super) fn copy_field(to: &mut State, from: &State, place: &Place) {
    match place {
        Place::Words(range) => to.words[range.clone()].copy_from_slice(&from.words[range.clone()]),
        Place::Shared(index) => to.shared[*index] = from.shared[*index].clone(),
    }
}
