//! How long packets wait in the link's queue: the least recent round trip, less the least of all.

use std::collections::VecDeque;
use std::time::Duration;

/// A queue that stands for this long is no burst.
const RECENT: Duration = Duration::from_millis(80);

/// The least round trip is forgotten after one to two of these, so that a longer route is not taken for a queue for ever.
const EPOCH: Duration = Duration::from_secs(10);

/// A sample this close to the least counts as a sight of it.
const CLOSE: Duration = Duration::from_millis(5);

/// Jitter beyond this is not allowed for, as a queue of that length would be felt.
const MOST_JITTER: Duration = Duration::from_millis(60);

#[derive(Default)]
pub(super) struct QueueDelay {
    /// Recent times and samples. The samples rise, so the first is the least.
    recent: VecDeque<(Duration, Duration)>,
    /// The least samples of this epoch and of the last.
    least: [Option<Duration>; 2],
    epoch_start: Duration,
    least_seen_at: Duration,
    last_sample: Option<Duration>,
    last_rise: Duration,
    /// By how much a sample stands out above both of its neighbours, on average. A queue that fills or drains adds nothing.
    mean_spike: Duration,
}

impl QueueDelay {
    pub(super) fn add(&mut self, sample: Duration, now: Duration) {
        if now - self.epoch_start >= EPOCH {
            self.least = [None, self.least[0]];
            self.epoch_start = now;
        }
        self.least[0] = Some(self.least[0].map_or(sample, |least| least.min(sample)));
        if self.least_round_trip().is_some_and(|least| sample <= least + CLOSE) {
            self.least_seen_at = now;
        }
        while self.recent.pop_back_if(|&mut (_, other)| other >= sample).is_some() {}
        while self.recent.pop_front_if(|&mut (at, _)| now - at > RECENT).is_some() {}
        self.recent.push_back((now, sample));
        if let Some(last) = self.last_sample.replace(sample) {
            let spike = self.last_rise.min(last.saturating_sub(sample)).min(MOST_JITTER);
            self.mean_spike = (self.mean_spike * 31 + spike) / 32;
            self.last_rise = sample.saturating_sub(last);
        }
    }

    /// What was measured before a stall says nothing of the queue after it.
    pub(super) fn forget_recent(&mut self) {
        self.recent.clear();
        self.last_sample = None;
    }

    pub(super) fn get(&self) -> Option<Duration> {
        Some(self.recent.front()?.1.saturating_sub(self.least_round_trip()?))
    }

    pub(super) fn least_round_trip(&self) -> Option<Duration> {
        self.least.into_iter().flatten().min()
    }

    pub(super) fn least_seen_at(&self) -> Duration {
        self.least_seen_at
    }

    /// About how far jitter alone lifts the recent round trips above the least.
    pub(super) fn jitter(&self) -> Duration {
        (self.mean_spike * 8).min(MOST_JITTER)
    }
}
