//! A number of seconds that glides to each new target, so that a clock built on it neither jumps nor goes back.

use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) struct Follower {
    from: f64,
    to: f64,
    /// In seconds a second.
    speed: f64,
    since: Duration,
}

impl Follower {
    pub(crate) fn resting_at(value: f64) -> Self {
        Self { from: value, to: value, speed: 0.0, since: Duration::ZERO }
    }

    pub(crate) fn at(&self, now: Duration) -> f64 {
        let reach = self.speed * now.saturating_sub(self.since).as_secs_f64();
        // `clamp` could panic, and would add the code that prints floats to a page's download.
        self.from + (self.to - self.from).max(-reach).min(reach)
    }

    /// Heads for a target from now on, at the speed that `pace` gives for the way there, which may be negative.
    pub(crate) fn steer(&mut self, now: Duration, target: f64, pace: impl Fn(f64) -> f64) {
        let from = self.at(now);
        *self = Self { from, to: target, speed: pace(target - from), since: now };
    }
}
