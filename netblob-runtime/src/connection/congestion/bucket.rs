//! A token bucket, which turns a rate into each tick's bytes.

use std::time::Duration;

/// How much of an unused rate carries over to a later tick.
const BURST: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Bucket {
    /// Negative after a packet that was larger than what was left.
    bytes: f64,
}

impl Bucket {
    pub(super) fn full(rate: f64) -> Self {
        Self { bytes: rate * BURST.as_secs_f64() }
    }

    #[inline]
    pub(super) fn bytes(&self) -> f64 {
        self.bytes
    }

    /// Adds what `elapsed` has earned. Up to `saved` bytes are kept beside a burst.
    #[inline]
    pub(super) fn refill(&mut self, rate: f64, elapsed: Duration, saved: f64) {
        let most = saved + rate * elapsed.max(BURST).as_secs_f64();
        self.bytes = (self.bytes + rate * elapsed.as_secs_f64()).min(most);
    }

    /// Bare acknowledgements go out regardless, so they run up no debt: it could silence everything else for good.
    #[inline]
    pub(super) fn spend(&mut self, bytes: usize, has_content: bool) {
        let left = self.bytes - bytes as f64;
        self.bytes = if has_content { left } else { left.max(self.bytes.min(0.0)) };
    }
}
