//! The usual case: one object, steered by this client.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use netblob_core::{ObjectId, Replicated};
use netblob_runtime::input::Input;
use netblob_runtime::matches::Epoch;
use netblob_runtime::{Client, Error};

use crate::solo::Solo;
use crate::{Correction, Predicted, Settings};

/// Predicts a `T` that this client steers with inputs of type `I`.
///
/// In each frame, call [`reconcile`](Pawn::reconcile), then [`Client::set_input`], then [`advance`](Pawn::advance) for each
/// tick of [`Client::poll_tick`], and draw what [`shown`](Pawn::shown) gives.
pub struct Pawn<T: Clone, I> {
    id: ObjectId,
    epoch: Epoch,
    solo: Solo<T>,
    input: PhantomData<fn() -> I>,
}

impl<T: Replicated + Clone, I: Replicated> Pawn<T, I> {
    /// Starts from the newest state that the client knows of the object.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`, or the server's ticks have no length.
    pub fn new(client: &Client, id: ObjectId, settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            id,
            epoch: client.epoch(),
            solo: Solo::new(Predicted::new(client, id, settings)?, settings),
            input: PhantomData,
        })
    }

    /// Keeps `slot` on a `T` that the client owns, as such objects come and go, and lends it. After a resync it starts
    /// afresh.
    ///
    /// # Errors
    /// If the server's ticks have no length.
    pub fn follow<'a>(
        slot: &'a mut Option<Self>,
        client: &Client,
        settings: Settings,
    ) -> Result<Option<&'a mut Self>, Error> {
        if !slot.as_ref().is_some_and(|pawn| client.owns(pawn.id) && client.epoch() == pawn.epoch) {
            let is_own = |&id: &ObjectId| client.owns(id) && client.root(id) == Some(id);
            let found = client.objects().filter(|&id| client.kind(id) == Some(T::OBJECT_ID)).filter(is_own).min();
            *slot = found.map(|id| Self::new(client, id, settings)).transpose()?;
        }
        Ok(slot.as_mut())
    }

    /// The object.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The object after the last predicted tick.
    pub fn value(&self) -> &T {
        self.solo.predicted.value()
    }

    /// The object to draw: between its last two ticks, with what is left of the last correction.
    pub fn shown(&self, client: &Client, now: Duration) -> T {
        self.solo.predicted.shown(client, now)
    }

    /// Holds the prediction against the server's newest state. If they differ, it takes that state and runs `step` again
    /// for every tick since. What those steps return is dropped, so an effect fires only once, in [`Pawn::advance`].
    ///
    /// # Errors
    /// If the client no longer holds the object, or `I` is not among the protocol's `inputs`. Also if the prediction was
    /// outside the type's declaration, which is corrected all the same.
    pub fn reconcile<R>(
        &mut self,
        client: &Client,
        mut step: impl FnMut(&mut T, &Input<I>) -> R,
    ) -> Result<Option<Correction>, Error> {
        self.solo
            .reconcile(client, |value, tick| client.past_input(self.id, tick).map(|input| drop(step(value, &input))))
    }

    /// Predicts the tick that [`Client::poll_tick`] has just given, and returns what `step` does.
    ///
    /// # Errors
    /// As [`Client::take_input`].
    pub fn advance<R>(&mut self, client: &mut Client, step: impl FnOnce(&mut T, &Input<I>) -> R) -> Result<R, Error> {
        let input = client.take_input(self.id)?;
        Ok(self.solo.advance(input.tick, |value| step(value, &input)))
    }
}

impl<T: Clone, I> fmt::Debug for Pawn<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pawn").field(&self.solo.predicted).finish()
    }
}
