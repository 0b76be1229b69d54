//! Percentiles of small whole numbers, in memory that does not grow while a scenario plays.

use std::time::Duration;

pub const TICKS_PER_SECOND: u64 = 60;

/// Larger samples count as this: as ticks, it is 18 minutes.
const LARGEST: usize = 65_535;

pub fn ticks(seconds: u64) -> u64 {
    seconds * TICKS_PER_SECOND
}

pub fn ticks_in_ms(ticks: f64) -> f64 {
    ticks * 1000.0 / TICKS_PER_SECOND as f64
}

pub fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub struct Samples {
    /// How often each value was seen.
    counts: Vec<u32>,
}

impl Samples {
    pub fn new() -> Self {
        Self { counts: vec![0; LARGEST + 1] }
    }

    pub fn add(&mut self, value: u64) {
        self.counts[(value as usize).min(LARGEST)] += 1;
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().map(|&count| u64::from(count)).sum()
    }

    /// The least value that this many percent of the samples do not exceed. NaN if there are none.
    pub fn percentile(&self, percent: u64) -> f64 {
        let rank = (self.count() * percent).div_ceil(100).max(1);
        let mut seen = 0;
        let reached = self.counts.iter().position(|&count| {
            seen += u64::from(count);
            seen >= rank
        });
        reached.map_or(f64::NAN, |value| value as f64)
    }

    /// A percentile of samples that are ticks, in milliseconds.
    pub fn percentile_ms(&self, percent: u64) -> f64 {
        ticks_in_ms(self.percentile(percent))
    }

    pub fn worst_ms(&self) -> f64 {
        self.percentile_ms(100)
    }
}
