//! The game's `now`, made safe against a clock that is set back.

use std::time::Duration;

/// A smaller step back is only two threads' readings out of order, and time waits for it to pass.
const LEAP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
pub(crate) struct SteadyTime {
    latest: Duration,
    /// How far the game's clock has been set back.
    shift: Duration,
}

impl SteadyTime {
    /// Takes a reading. After a leap back, time goes on from where it was. A leap forward first undoes that, so one bad
    /// reading costs nothing.
    #[inline]
    pub(crate) fn advance(&mut self, now: Duration) -> Duration {
        let shifted = now.saturating_add(self.shift);
        match shifted.checked_sub(self.latest) {
            Some(_) if self.shift.is_zero() => {}
            Some(ahead) if ahead > LEAP => self.shift = self.shift.saturating_sub(ahead),
            None if self.latest - shifted > LEAP => self.shift = self.latest - now,
            _ => {}
        }
        let steady = now.saturating_add(self.shift);
        self.latest = self.latest.max(steady);
        steady
    }

    /// The latest time that it has given.
    pub(crate) fn latest(self) -> Duration {
        self.latest
    }

    /// What [`SteadyTime::advance`] would give.
    pub(crate) fn peek(mut self, now: Duration) -> Duration {
        self.advance(now)
    }
}
