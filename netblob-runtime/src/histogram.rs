//! How often durations have been seen lately, for the delays that adapt to a link.

use std::time::Duration;

const BINS: usize = 256;

/// Weights by duration. The last bin takes all that is longer.
pub(crate) struct Histogram {
    bin: Duration,
    weights: [f32; BINS],
}

impl Histogram {
    pub(crate) fn up_to(longest: Duration) -> Self {
        Self { bin: (longest / BINS as u32).max(Duration::from_millis(1)), weights: [0.0; BINS] }
    }

    pub(crate) fn add(&mut self, duration: Duration, weight: f32) {
        self.weights[(duration.div_duration_f32(self.bin) as usize).min(BINS - 1)] += weight;
    }

    /// The duration that this share of the weight lies under, if there is any.
    pub(crate) fn quantile(&self, share: f32) -> Option<Duration> {
        let mut allowed = self.weights.iter().sum::<f32>() * (1.0 - share);
        let bin = self.weights.iter().rposition(|weight| {
            allowed -= weight;
            allowed < 0.0
        })?;
        Some(self.bin * (bin as u32 + 1))
    }

    /// Makes what has been seen so far count this much.
    pub(crate) fn decay(&mut self, factor: f32) {
        self.weights.iter_mut().for_each(|weight| *weight *= factor);
    }
}
