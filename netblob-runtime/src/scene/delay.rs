//! How far the scene stays behind the newest state: just enough that the next state has nearly always arrived.
//!
//! Each new tick, and each update of a moving object, shows the delay that it would have needed: from the start of the
//! span that it covers to its arrival. So jitter, loss and the interval between updates all count alike.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use crate::follower::Follower;
use crate::histogram::Histogram;

const BEFORE_FIRST_REVIEW: Duration = Duration::from_millis(100);

/// The delay is reviewed this often, and each time what was seen before counts this much: half after 5 s.
const REVIEW_EVERY: Duration = Duration::from_millis(250);
const DECAY: f32 = 0.966;

/// The share of the updates that are to be in time.
const IN_TIME: f32 = 0.997;

/// This share of the moving objects sets the usual interval. One that takes this many times as long is starved.
const USUAL: f32 = 0.8;
const STARVED: u32 = 5;

/// After this long with no new tick, what was on its way says nothing of the link.
const STALL: Duration = Duration::from_millis(300);

/// The most by which the scene runs slow to gain delay, and fast to shed it.
const MOST_SLOWED: f64 = 0.15;
const MOST_HURRIED: f64 = 0.05;

/// All its times are on the client's estimate of the server's clock.
pub(crate) struct Delay {
    limits: RangeInclusive<Duration>,
    seconds: Follower,
    needs: Histogram,
    /// Weighted by their length, so that each object counts alike.
    intervals: Histogram,
    starved_above: Duration,
    last_tick_arrived: Option<Duration>,
    stall_end: Duration,
    last_review: Option<Duration>,
}

impl Delay {
    pub(super) fn new(limits: RangeInclusive<Duration>) -> Self {
        Self {
            seconds: Follower::resting_at(BEFORE_FIRST_REVIEW.clamp(*limits.start(), *limits.end()).as_secs_f64()),
            needs: Histogram::up_to(*limits.end()),
            intervals: Histogram::up_to(*limits.end()),
            starved_above: Duration::MAX,
            last_tick_arrived: None,
            stall_end: Duration::ZERO,
            last_review: None,
            limits,
        }
    }

    pub(crate) fn at(&self, now: Duration) -> Duration {
        Duration::try_from_secs_f64(self.seconds.at(now)).unwrap_or_default()
    }

    /// A tick has arrived. The span is from the newest before it.
    pub(super) fn on_tick(&mut self, span: Range<Duration>, now: Duration) {
        if self.last_tick_arrived.replace(now).is_none_or(|last| now.saturating_sub(last) > STALL) {
            self.stall_end = now;
        }
        self.add_need(&span, now);
        if now.saturating_sub(*self.last_review.get_or_insert(now)) >= REVIEW_EVERY {
            self.review(now);
        }
    }

    /// An update has arrived that moves an object over this span.
    pub(super) fn on_motion(&mut self, span: Range<Duration>, now: Duration) {
        let interval = span.end.saturating_sub(span.start);
        if span.start >= self.stall_end {
            self.intervals.add(interval, interval.as_secs_f32());
        }
        if interval <= self.starved_above {
            self.add_need(&span, now);
        }
    }

    fn add_need(&mut self, span: &Range<Duration>, now: Duration) {
        if span.start >= self.stall_end {
            self.needs.add(now.saturating_sub(span.start), 1.0);
        }
    }

    fn review(&mut self, now: Duration) {
        self.last_review = Some(now);
        self.starved_above = self.intervals.quantile(USUAL).map_or(Duration::MAX, |usual| usual * STARVED);
        if let Some(need) = self.needs.quantile(IN_TIME) {
            let target = need.clamp(*self.limits.start(), *self.limits.end());
            let pace = |way: f64| if way > 0.0 { (2.0 * way).min(MOST_SLOWED) } else { (-way / 2.0).min(MOST_HURRIED) };
            self.seconds.steer(now, target.as_secs_f64(), pace);
        }
        self.needs.decay(DECAY);
        self.intervals.decay(DECAY);
    }
}
