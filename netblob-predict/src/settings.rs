//! What a game can choose of its prediction.

use std::time::Duration;

/// How far a prediction rolls back, how its corrections look, and whether its step is checked.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(crate) max_depth: u64,
    pub(crate) fade: Duration,
    pub(crate) check: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_depth: 128, fade: Duration::from_millis(50), check: false }
    }
}

impl Settings {
    /// The most ticks that one rollback runs again, from 1 to 1,024. Default: 128.
    ///
    /// It should cover a round trip. A state that is older is taken as if it were of the oldest tick in reach, so the
    /// object lags by the rest.
    #[must_use]
    pub fn max_depth(mut self, ticks: u16) -> Self {
        self.max_depth = ticks.clamp(1, 1024).into();
        self
    }

    /// The time in which half of a correction fades from the `interpolate` fields on the screen. Zero makes them jump.
    /// Default: 50 ms.
    #[must_use]
    pub fn fade(mut self, half_life: Duration) -> Self {
        self.fade = half_life;
        self
    }

    /// Replays the unconfirmed ticks in every frame, needed or not, and reports the first field that comes out otherwise as
    /// [`Cause::NotReproduced`](crate::Cause::NotReproduced). It is for development. Default: off.
    #[must_use]
    pub fn check(mut self, on: bool) -> Self {
        self.check = on;
        self
    }
}
