//! How late things reach a bot. The host and the bots share a clock, as they are in one process.

use std::time::Duration;

/// When the host's ticks were.
#[derive(Default)]
pub struct TickTimes(Vec<Duration>);

impl TickTimes {
    pub fn push(&mut self, now: Duration) {
        self.0.push(now);
    }

    /// How long ago a tick was, by its number. The first is 1.
    pub fn age(&self, tick: u64, now: Duration) -> Duration {
        now - self.0[tick as usize - 1]
    }

    /// The newest tick whose number ends in these bits.
    pub fn complete(&self, low_bits: u16) -> u64 {
        let newest = self.0.len() as u64;
        newest - u64::from((newest as u16).wrapping_sub(low_bits))
    }
}

#[derive(Default)]
pub struct Ages(Vec<Duration>);

impl Ages {
    pub fn push(&mut self, age: Duration) {
        self.0.push(age);
    }

    /// The median, the 95th percentile and the worst, in milliseconds.
    pub fn summary(&self) -> String {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let percentile = |percent: usize| match (sorted.len() * percent).div_ceil(100) {
            0 => "-".to_owned(),
            rank => sorted[rank - 1].as_millis().to_string(),
        };
        format!("{:>6} {:>6} {:>6}", percentile(50), percentile(95), percentile(100))
    }
}
