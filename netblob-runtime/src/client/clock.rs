//! The client's estimate of the server's clock.
//!
//! Each frame that brings a new tick gives a sample of the server's time less ours. The estimate follows their median,
//! which the few late samples of a stall do not move.

use std::collections::VecDeque;
use std::time::Duration;

use crate::follower::Follower;
use crate::tick::Clock;

/// The samples of this long are kept, within these counts.
const WINDOW: Duration = Duration::from_secs(2);
const FEWEST_SAMPLES: usize = 9;
const MOST_SAMPLES: usize = 512;

const STEER_EVERY: Duration = Duration::from_millis(100);

/// An error of up to this many seconds may be jitter, and changes the clock's speed by no more than this share.
const SMALL_ERROR: f64 = 0.04;
const GENTLE_SPEED: f64 = 0.01;

/// A clock that is far ahead loses this share of its speed. One that is this many seconds behind jumps.
const MOST_SLOWED: f64 = 0.9;
const JUMP: f64 = 0.5;

#[derive(Default)]
pub(super) struct ServerClock {
    newest: Clock,
    /// Our time, and the server's less that, in seconds.
    samples: VecDeque<(Duration, f64)>,
    sorted: Vec<f64>,
    offset: Option<Follower>,
    last_steered: Duration,
}

impl ServerClock {
    pub(super) fn newest(&self) -> Clock {
        self.newest
    }

    #[inline]
    pub(super) fn observe(&mut self, clock: Clock, now: Duration) {
        if clock.tick > self.newest.tick {
            self.add_sample(clock, now);
        }
    }

    fn add_sample(&mut self, clock: Clock, now: Duration) {
        self.newest = clock;
        let sample = clock.time().as_secs_f64() - now.as_secs_f64();
        // Of the packets that a stall lets go together, only the newest was not held up.
        self.samples.pop_back_if(|(at, _)| *at == now);
        self.samples.push_back((now, sample));
        while self.samples.len() > FEWEST_SAMPLES
            && (now - self.samples[0].0 > WINDOW || self.samples.len() > MOST_SAMPLES)
        {
            self.samples.pop_front();
        }
        if self.samples.len() == 1 {
            (self.offset, self.last_steered) = (Some(Follower::resting_at(sample)), now);
        } else if now - self.last_steered >= STEER_EVERY {
            self.steer(now);
        }
    }

    fn steer(&mut self, now: Duration) {
        self.last_steered = now;
        self.sorted.clear();
        self.sorted.extend(self.samples.iter().map(|&(_, sample)| sample));
        let median = *self.sorted.select_nth_unstable_by(self.samples.len() / 2, f64::total_cmp).1;
        match &mut self.offset {
            Some(offset) if median - offset.at(now) < JUMP => offset.steer(now, median, pace),
            offset => *offset = Some(Follower::resting_at(median)),
        }
    }

    /// The server's time of a tick that would arrive now.
    pub(super) fn time(&self, now: Duration) -> Duration {
        let seconds = self.offset.map_or(0.0, |offset| now.as_secs_f64() + offset.at(now));
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }
}

fn pace(error: f64) -> f64 {
    let (small, rest) = (error.abs().min(SMALL_ERROR), (error.abs() - SMALL_ERROR).max(0.0));
    (GENTLE_SPEED * small / SMALL_ERROR + 2.0 * rest).min(MOST_SLOWED)
}
