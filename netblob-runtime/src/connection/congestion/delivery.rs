//! How fast the link delivers. While its queue stands, that is its capacity.

use std::collections::VecDeque;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(200);

/// On a slow link the period stretches to hold this many acknowledgements.
const FEWEST_ACKS: usize = 4;

#[derive(Default)]
pub(super) struct Delivery {
    /// The times of acknowledgements, and all the bytes acknowledged by then. The first lies just before the period.
    totals: VecDeque<(Duration, u64)>,
}

impl Delivery {
    pub(super) fn add(&mut self, bytes: usize, now: Duration) {
        let total = self.totals.back().map_or(0, |&(_, total)| total) + bytes as u64;
        self.totals.pop_back_if(|(at, _)| *at == now);
        self.totals.push_back((now, total));
        while self.totals.len() > FEWEST_ACKS && now - self.totals[1].0 >= PERIOD {
            self.totals.pop_front();
        }
    }

    /// A stall is no measure of the link's rate.
    pub(super) fn restart(&mut self) {
        self.totals.clear();
    }

    /// In bytes a second, once half a period has been seen.
    pub(super) fn rate(&self) -> Option<f64> {
        let (&(start, before), &(end, after)) = self.totals.front().zip(self.totals.back())?;
        (end - start >= PERIOD / 2).then(|| (after - before) as f64 / (end - start).as_secs_f64())
    }
}
