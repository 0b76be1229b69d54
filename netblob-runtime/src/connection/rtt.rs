//! The round-trip estimate, and the timers that follow from it.

use std::time::Duration;

const BEFORE_FIRST_SAMPLE: Duration = Duration::from_millis(250);
const GRANULARITY: Duration = Duration::from_millis(2);

/// Samples are cut to this, which keeps the arithmetic from overflowing.
const LONGEST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct RoundTrip {
    smoothed: Option<Duration>,
    deviation: Duration,
}

impl RoundTrip {
    pub(super) fn sample(&mut self, sample: Duration) {
        let sample = sample.min(LONGEST);
        (self.smoothed, self.deviation) = match self.smoothed {
            None => (Some(sample), sample / 4),
            Some(old) => (Some((old * 7 + sample) / 8), (self.deviation * 3 + old.abs_diff(sample)) / 4),
        };
    }

    pub(super) fn measured(&self) -> Option<Duration> {
        self.smoothed
    }

    pub(super) fn get(&self) -> Duration {
        self.smoothed.unwrap_or(BEFORE_FIRST_SAMPLE)
    }

    /// The age at which a packet is lost if a later one has been acknowledged. The margin allows for reordering.
    pub(super) fn overtaken_after(&self) -> Duration {
        (self.get() + self.deviation * 2).saturating_sub(GRANULARITY)
    }

    /// The age at which a packet is lost whatever else has happened.
    pub(super) fn lost_after(&self) -> Duration {
        self.get() + (self.deviation * 4).max(self.get() / 8).max(GRANULARITY)
    }
}
