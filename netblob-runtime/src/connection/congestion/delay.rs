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
    /// The least sample, and the least that two samples in a row have reached.
    least_single: Least,
    least_pair: Least,
    epoch_start: Duration,
    least_seen_at: Duration,
    last_sample: Option<Duration>,
    above: Spikes,
    below: Spikes,
}

/// Of this epoch and of the last.
#[derive(Default)]
struct Least([Option<Duration>; 2]);

impl Least {
    fn add(&mut self, sample: Duration) {
        self.0[0] = Some(self.0[0].map_or(sample, |least| least.min(sample)));
    }

    fn begin_epoch(&mut self) {
        self.0 = [None, self.0[0]];
    }

    fn get(&self) -> Option<Duration> {
        self.0.into_iter().flatten().min()
    }
}

/// By how much a sample stands out from both of its neighbours on one side. A queue that fills or drains adds nothing.
#[derive(Default)]
struct Spikes {
    last_step_out: Duration,
    mean: Duration,
}

impl Spikes {
    /// Takes the step between two samples, out to that side or back from it.
    fn add(&mut self, step_out: Duration, step_back: Duration) {
        let spike = std::mem::replace(&mut self.last_step_out, step_out).min(step_back).min(MOST_JITTER);
        self.mean = (self.mean * 31 + spike) / 32;
    }
}

impl QueueDelay {
    pub(super) fn add(&mut self, sample: Duration, now: Duration) {
        if now - self.epoch_start >= EPOCH {
            self.least_single.begin_epoch();
            self.least_pair.begin_epoch();
            self.epoch_start = now;
        }
        self.least_single.add(sample);
        if let Some(pair) = self.last_sample.map(|last| last.max(sample)) {
            self.least_pair.add(pair);
            if self.least_round_trip().is_some_and(|least| pair <= least + CLOSE) {
                self.least_seen_at = now;
            }
        }
        while self.recent.pop_back_if(|&mut (_, other)| other >= sample).is_some() {}
        while self.recent.pop_front_if(|&mut (at, _)| now - at > RECENT).is_some() {}
        self.recent.push_back((now, sample));
        if let Some(last) = self.last_sample.replace(sample) {
            let (rise, fall) = (sample.saturating_sub(last), last.saturating_sub(sample));
            self.above.add(rise, fall);
            self.below.add(fall, rise);
        }
    }

    /// What was measured before a stall says nothing of the queue after it.
    pub(super) fn forget_recent(&mut self) {
        self.recent.clear();
        self.last_sample = None;
    }

    /// Takes the recent round trips for the least, until lower ones are seen.
    pub(super) fn forget_least(&mut self) {
        (self.least_single, self.least_pair) = Default::default();
        self.recent.front().inspect(|&&(_, sample)| self.least_single.add(sample));
    }

    pub(super) fn get(&self) -> Option<Duration> {
        Some(self.recent.front()?.1.saturating_sub(self.least_round_trip()?))
    }

    /// One sample alone may be a rare piece of luck with jitter, beside which all others would look queued.
    pub(super) fn least_round_trip(&self) -> Option<Duration> {
        let single = self.least_single.get()? + self.jitter();
        Some(self.least_pair.get().map_or(single, |pair| pair.min(single)))
    }

    pub(super) fn least_seen_at(&self) -> Duration {
        self.least_seen_at
    }

    /// About how far jitter alone lifts the recent round trips above the least. Round trips are timed in whole
    /// ticks, so it may show on either side only.
    pub(super) fn jitter(&self) -> Duration {
        (self.above.mean.max(self.below.mean) * 8).min(MOST_JITTER)
    }
}
