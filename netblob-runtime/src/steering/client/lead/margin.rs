//! How much more lead a client takes than its inputs usually need, against jitter and loss.

use std::time::Duration;

use crate::histogram::Histogram;
use crate::steering::spans::Spans;
use crate::tick::Tick;

/// The share of the inputs that may be missed on a link that allows it.
const AIM: f32 = 0.0015;

/// Halving the share of missed inputs is worth this much lead, or the time between this many packets if that is more.
/// Loss and jitter are cured for less. A link that stalls is not, and there every input would wait for little gain.
const PRICE: Duration = Duration::from_millis(25);
const PRICE_IN_PACKETS: f32 = 1.5;

/// The shares that are weighed against each other go up from `AIM` to about a tenth, in two steps to a doubling.
const SHARES: u8 = 13;

/// The margin is reviewed this often, and each time what was seen before counts this much: half after 15 s.
const REVIEW_EVERY: Duration = Duration::from_millis(100);
const DECAY: f32 = 0.9954;

pub(super) const LONGEST: Duration = Duration::from_millis(250);

/// Inputs that are late for longer than this, and a frame, met a stall or a new route. No margin is for those.
const STALL: Duration = Duration::from_millis(100);

pub(super) struct Margin {
    spans: Spans,
    length: Duration,
    /// By how much ticks needed more than usual. The start of each stall counts as more than `LONGEST`.
    excess: Histogram,
    /// The first tick of a run that needed more than the margin, and its excesses while it may still be jitter.
    late_since: Option<Tick>,
    late_run: Vec<Duration>,
    last_review: Tick,
}

impl Margin {
    pub(super) fn new(spans: Spans) -> Self {
        Self {
            spans,
            length: shortest(spans.tick_length()),
            excess: Histogram::up_to(LONGEST),
            late_since: None,
            late_run: Vec::new(),
            last_review: Tick::default(),
        }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.length.as_secs_f64()
    }

    /// This tick needed so much more lead than usual. `frame` is the usual time between the client's packets.
    pub(super) fn on_tick(&mut self, tick: Tick, excess: Duration, frame: Duration) {
        if excess <= self.length {
            self.late_since = None;
            self.late_run.drain(..).chain([excess]).for_each(|excess| self.excess.add(excess, 1.0));
        } else if self.spans.length_of(tick - *self.late_since.get_or_insert(tick)) < STALL + frame {
            self.late_run.push(excess);
        } else {
            self.excess.add(Duration::MAX, self.late_run.len() as f32);
            self.late_run.clear();
        }
        if self.spans.length_of(tick - self.last_review) >= REVIEW_EVERY {
            self.last_review = tick;
            let price = PRICE.max(frame.mul_f32(PRICE_IN_PACKETS));
            let least = shortest(self.spans.tick_length().max(frame));
            self.length = self.cheapest(price).unwrap_or(self.length).max(least);
            self.excess.decay(DECAY);
        }
    }

    /// The margin whose own length, plus the price of each doubling of the misses that it leaves, is least.
    fn cheapest(&self, price: Duration) -> Option<Duration> {
        let candidates = (0..SHARES).filter_map(|step| {
            let doublings = f32::from(step) / 2.0;
            let length = self.excess.quantile(1.0 - AIM * doublings.exp2()).filter(|&length| length <= LONGEST)?;
            Some((length + price.mul_f32(doublings), length))
        });
        candidates.min().map(|(_, length)| length)
    }
}

/// Reports count in whole ticks, so with less than one to spare a client would not see lateness coming.
fn shortest(interval: Duration) -> Duration {
    interval + Duration::from_micros(500)
}
