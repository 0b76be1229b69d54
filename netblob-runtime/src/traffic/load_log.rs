//! One connection's load over time, in memory that does not grow with it.

use std::time::Duration;

use crate::load::Load;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);

/// At this many, every other sample is dropped and the interval doubles.
const MAX_SAMPLES: usize = 256;

/// A connection's [`Load`] at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadSample {
    /// The sender's `now`.
    pub time: Duration,
    /// How the connection stood.
    pub load: Load,
}

#[derive(Clone, Default)]
pub(super) struct LoadLog {
    samples: Vec<LoadSample>,
    doublings: u32,
}

impl LoadLog {
    pub(super) fn add(&mut self, time: Duration, load: Load) {
        let interval = SHORTEST_INTERVAL.saturating_mul(2u32.saturating_pow(self.doublings));
        if self.samples.last().is_some_and(|last| time - last.time < interval) {
            return;
        }
        if self.samples.len() == MAX_SAMPLES {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.doublings += 1;
        }
        self.samples.push(LoadSample { time, load });
    }

    pub(super) fn samples(&self) -> &[LoadSample] {
        &self.samples
    }
}
