//! An object that rolls back by itself, with a step that touches nothing else.

use netblob_core::Replicated;
use netblob_runtime::{Client, Error, Tick};

use crate::{Correction, Predicted, Rollback, Settings};

#[derive(Debug)]
pub(crate) struct Solo<T: Clone> {
    pub(crate) predicted: Predicted<T>,
    rollback: Rollback,
    /// The copy that is stepped.
    work: T,
}

impl<T: Replicated + Clone> Solo<T> {
    pub(crate) fn new(predicted: Predicted<T>, settings: Settings) -> Self {
        Self { work: predicted.value().clone(), predicted, rollback: Rollback::new(settings) }
    }

    pub(crate) fn reconcile(
        &mut self,
        client: &Client,
        mut step: impl FnMut(&mut T, Tick) -> Result<(), Error>,
    ) -> Result<Option<Correction>, Error> {
        let compared = self.rollback.compare(client, &mut self.predicted);
        let mut not_reproduced = None;
        if let Some(replay) = self.rollback.take_replay(client) {
            self.work.clone_from(self.predicted.rewind(replay));
            for tick in replay.ticks() {
                step(&mut self.work, tick)?;
                not_reproduced = not_reproduced.or(self.predicted.record(tick, &mut self.work));
            }
        }
        Ok(compared?.or(not_reproduced))
    }

    pub(crate) fn advance<R>(&mut self, tick: Tick, step: impl FnOnce(&mut T) -> R) -> R {
        self.work.clone_from(self.predicted.value());
        let result = step(&mut self.work);
        self.predicted.record(tick, &mut self.work);
        result
    }
}
