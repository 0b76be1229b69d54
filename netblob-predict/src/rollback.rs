//! Decides from which tick a group of predictions is run again.

use netblob_core::Replicated;
use netblob_runtime::{Client, Error, Tick};

use crate::{Correction, Predicted, Settings};

/// Rolls several objects back together, to one tick. It only asks: the game's own loop runs the ticks again.
///
/// In each frame, before [`Client::poll_tick`]:
/// 1. [`compare`](Rollback::compare) every object.
/// 2. If [`take_replay`](Rollback::take_replay) gives a replay, [`rewind`](Predicted::rewind) every object to its start.
/// 3. Run its ticks with [`Client::past_input`], and [`record`](Predicted::record) every object after each.
#[derive(Clone, Debug, Default)]
pub struct Rollback {
    settings: Settings,
    /// The oldest tick at which an object was wrong.
    wrong_at: Option<Tick>,
    /// The newest tick at which one was compared.
    compared_at: Option<Tick>,
}

/// The request to run some ticks again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replay {
    start: Tick,
    end: Tick,
    pub(crate) is_check: bool,
}

impl Rollback {
    /// Give its objects and histories the same settings.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Holds an object's prediction against the newest state that the client knows of it. Any difference asks for a
    /// replay, and one of more than a step is returned.
    ///
    /// # Errors
    /// If the client no longer holds the object, or the prediction was outside the type's declaration. The latter is
    /// corrected all the same.
    pub fn compare<T: Replicated + Clone>(
        &mut self,
        client: &Client,
        object: &mut Predicted<T>,
    ) -> Result<Option<Correction>, Error> {
        let result = object.compare(client);
        if let Some(tick) = object.take_wrong_tick(client) {
            self.wrong_at = Some(self.wrong_at.map_or(tick, |other| other.min(tick)));
        }
        self.compared_at = self.compared_at.max(Some(object.compared_tick()));
        result
    }

    /// The ticks to run again because of the comparisons since the last call, if there are any.
    pub fn take_replay(&mut self, client: &Client) -> Option<Replay> {
        let (wrong_at, compared_at) = (self.wrong_at.take(), self.compared_at.take());
        let end = client.predicted_tick()?;
        // No tick after the newest comparison has had the server's state put in, so those must come out the same.
        let start = wrong_at.or(compared_at.filter(|&tick| self.settings.check && tick < end))?;
        Some(Replay { start: start.clamp(end - self.settings.max_depth, end), end, is_check: wrong_at.is_none() })
    }
}

impl Replay {
    /// The tick to go back to. The state after it is the first that is right.
    pub fn start(self) -> Tick {
        self.start
    }

    /// The ticks to run again, up to the last that has been predicted. There may be none.
    pub fn ticks(self) -> impl Iterator<Item = Tick> {
        (self.start.get() + 1..=self.end.get()).map(Tick::new)
    }
}
