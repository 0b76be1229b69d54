//! Makes the game's value of an object: from one version, between two, or beyond the newest.

use std::cell::Cell;

use netblob_core::internal::{self, Plan, State};
use netblob_core::{DecodeError, Replicated};

use super::versions::{Version, Versions};
use crate::tick::Moment;

/// Extrapolated states are quantized. They are made this many seconds apart and blended, so that motion stays even.
const EXTRAPOLATION_STEP: f64 = 0.05;

/// Lends buffers for a state that no version holds. They are the thread's, as objects are read through `&Client`.
fn with_spare_state<R>(job: impl FnOnce(&mut State) -> R) -> R {
    thread_local!(static SPARE: Cell<State> = Cell::default());
    let mut state = SPARE.try_with(Cell::take).unwrap_or_default();
    let result = job(&mut state);
    state.shared.clear();
    _ = SPARE.try_with(|spare| spare.set(state));
    result
}

impl Version<'_> {
    #[inline]
    pub(crate) fn restore<T: Replicated>(self, plan: &Plan) -> Result<T, DecodeError> {
        internal::restore(self.state, &self.view.shown_fields(plan))
    }

    /// The object some seconds later, by its `rate` fields.
    pub(crate) fn extrapolate<T: Replicated>(self, plan: &Plan, seconds: f64) -> Result<T, DecodeError> {
        with_spare_state(|state| {
            let mut after = |steps: f64| {
                internal::extrapolate(plan, self.state, state, steps * EXTRAPOLATION_STEP);
                Version { state: state.as_ref(), ..self }.restore::<T>(plan)
            };
            let steps = seconds / EXTRAPOLATION_STEP;
            let mut value = after(steps.floor())?;
            internal::blend(&mut value, &after(steps.floor() + 1.0)?, steps.fract() as f32);
            Ok(value)
        })
    }
}

impl Versions {
    /// The version after the one in force, if the moment lies between the two.
    #[inline(always)]
    fn next_after(&self, index: usize, current: Version<'_>, moment: Moment) -> Option<Version<'_>> {
        let is_between = index < self.newest_index() && current.clock.tick <= moment.tick;
        is_between.then(|| self.get(index + 1))
    }

    /// Whether the object at a moment is made up, for lack of the states around it.
    pub(crate) fn is_guess(&self, moment: Moment, plan: &Plan) -> bool {
        let index = self.index_at(moment.tick);
        let current = self.get(index);
        let is_lent = |handle| self.lender_of(handle, index, plan).is_some();
        moment.tick < current.clock.tick
            || self.next_after(index, current, moment).is_some_and(|next| next.transition.is_guess(moment))
            || (self.view_changes_after(current.clock.tick) && (0..plan.fields().len()).any(is_lent))
    }

    /// For an `interpolate` field that a version hides, the first later one that shows it. An object whose position has
    /// just come into view is drawn there, and not at the origin.
    fn lender_of(&self, handle: usize, index: usize, plan: &Plan) -> Option<Version<'_>> {
        let field = &plan.fields()[handle];
        if !field.interpolate || self.get(index).view.shows(field.condition) {
            return None;
        }
        (index + 1..=self.newest_index()).map(|index| self.get(index)).find(|later| later.view.shows(field.condition))
    }

    #[inline]
    pub(crate) fn read<T: Replicated>(&self, moment: Moment, plan: &Plan) -> Result<T, DecodeError> {
        self.read_from(self.index_at(moment.tick), moment, plan)
    }

    /// The object at a time on the server's clock.
    #[inline]
    pub(super) fn sample<T: Replicated>(&self, nanos: u64, plan: &Plan) -> Result<T, DecodeError> {
        let (moment, index) = self.locate(nanos);
        self.read_from(index, moment, plan)
    }

    /// `index` is that of the version in force.
    fn read_from<T: Replicated>(&self, index: usize, moment: Moment, plan: &Plan) -> Result<T, DecodeError> {
        let current = self.get(index);
        let next = self.next_after(index, current, moment);
        let has_switched = |next: Version<'_>| self.any_switched(next.clock.tick, moment.tick);
        if self.view_changes_after(current.clock.tick) || next.is_some_and(has_switched) {
            return with_spare_state(|state| self.read_mixed(index, moment, plan, state));
        }
        let mut value = current.restore(plan)?;
        if let Some(next) = next
            && let Some(progress) = next.transition.progress(moment)
        {
            internal::blend(&mut value, &next.restore(plan)?, progress);
        }
        Ok(value)
    }

    /// The object at a moment at which some fields have the values of later versions.
    #[cold]
    fn read_mixed<T: Replicated>(
        &self,
        index: usize,
        moment: Moment,
        plan: &Plan,
        state: &mut State,
    ) -> Result<T, DecodeError> {
        let (current, fields) = (self.get(index), plan.fields());
        let shown = |handle| current.view.shown_fields(plan)(handle) || self.lender_of(handle, index, plan).is_some();
        state.copy_from(current.state);
        for (handle, field) in fields.iter().enumerate() {
            if let Some(lender) = self.lender_of(handle, index, plan) {
                field.place.copy(state, lender.state);
            }
        }
        let Some(next) = self.next_after(index, current, moment) else { return internal::restore(&*state, &shown) };
        for handle in self.switched(next.clock.tick, moment.tick) {
            fields[handle].place.copy(state, next.state);
        }
        let mut value = internal::restore(&*state, &shown)?;
        if let Some(progress) = next.transition.progress(moment) {
            // A field that the next version hides stays as it is.
            for field in fields.iter().filter(|field| next.view.shows(field.condition)) {
                field.place.copy(state, next.state);
            }
            internal::blend(&mut value, &internal::restore(&*state, &shown)?, progress);
        }
        Ok(value)
    }
}
