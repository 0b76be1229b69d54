//! The client's estimate of the server's clock.

use std::time::Duration;

use crate::tick::Clock;

/// An error of more seconds than this is a jump, not jitter.
const SNAP: f64 = 0.5;

/// Over how many seconds the estimate follows a smaller error. It then runs at no less than half speed, never backwards.
const SETTLE: f64 = 1.0;

#[derive(Default)]
pub(super) struct ServerClock {
    pub(super) newest: Clock,
    /// The server's time minus ours, as the ticks show it when they arrive, in seconds.
    measured: Option<f64>,
    /// What is used: it moves towards `measured` at a steady pace from a time of ours on.
    offset: f64,
    since: Duration,
}

impl ServerClock {
    #[inline]
    pub(super) fn observe(&mut self, clock: Clock, now: Duration) {
        if clock.tick <= self.newest.tick {
            return;
        }
        self.newest = clock;
        let sample = clock.time().as_secs_f64() - now.as_secs_f64();
        let current = self.offset_at(now).filter(|offset| (offset - sample).abs() < SNAP);
        (self.measured, self.offset, self.since) = (Some(sample), current.unwrap_or(sample), now);
    }

    fn offset_at(&self, now: Duration) -> Option<f64> {
        let progress = (now.saturating_sub(self.since).as_secs_f64() / SETTLE).min(1.0);
        Some(self.offset + (self.measured? - self.offset) * progress)
    }

    /// The server's time of a tick that would arrive now.
    pub(super) fn time(&self, now: Duration) -> Duration {
        let seconds = self.offset_at(now).map_or(0.0, |offset| now.as_secs_f64() + offset);
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }
}
