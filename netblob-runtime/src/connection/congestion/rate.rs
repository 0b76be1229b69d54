//! Finds the link's rate: the most that can be sent while its queue stays short.
//!
//! ```text
//!            queue over its target                  queue does not fall
//!   Growing -----------------------> Draining -----------------------------> Sharing
//!      ^  <-------------------------    |                                       |
//!      |     queue well under it                 queue gone, or time to test    |
//!      +------------------------------------------------------------------------+
//! ```
//!
//! Without acknowledgements it decides nothing, so an outage leaves the rate as it was.

use std::time::Duration;

use super::Acknowledged;
use super::delay::QueueDelay;
use super::delivery::Delivery;
use super::dip::Dips;
use super::loss::LossMeter;

/// The least rate, in bytes a second.
const FLOOR: f64 = 2000.0;

/// The queue's target is the time that this many bytes take, within [`TARGET_SECONDS`].
const TARGET_BYTES: f64 = 300.0;
const TARGET_SECONDS: (f64, f64) = (0.025, 0.1);

/// Round trips are timed in whole ticks, so the target is at least this many.
const TARGET_TICKS: f64 = 1.5;

/// With no more than this in flight, a queue is not ours.
const FEWEST_BYTES_QUEUED: usize = 600;

/// A shorter queue may be an error of timing.
const SHORTEST_QUEUE: Duration = Duration::from_millis(20);

/// A cut aims to drain the queue in this many seconds, and keeps this share of the delivery rate.
const DRAIN_SECONDS: f64 = 0.3;
const DRAIN_SHARE: (f64, f64) = (0.5, 0.9);

/// Under this share of the target the queue counts as drained, and sending resumes at this share of the capacity.
const DRAINED: f64 = 0.6;
const RESUME: f64 = 0.95;

/// A tick's packets take up to a tick to pass an empty queue, so draining aims no lower than this many.
const DRAINED_TICKS: f64 = 1.1;

/// How far the delivery rate may be off, as it counts whole packets and frames.
const DELIVERY_NOISE: f64 = 0.12;

/// Acknowledgements can bunch up, so only this share of a delivery rate proves what the link carries.
const PROVEN_SHARE: f64 = 0.6;

/// Growth per second: near the capacity, and while the rate is not being used.
const SLOW_GROWTH: f64 = 0.15;
const IDLE_GROWTH: f64 = 0.05;

/// After this long with no queue, growth speeds up by this much for each time that the rate is past the last capacity,
/// until the rate doubles in every round.
const CALM: Duration = Duration::from_millis(400);
const ACCELERATION: f64 = 4.0;
const NEAR_CAPACITY: f64 = 1.05;

/// Fast growth stays within this many times the delivery rate, which bounds the queue that it builds once the link is full.
const MOST_AHEAD: f64 = 1.5;

/// A round is a round trip, and the time that its effect takes to show in the queue's delay.
const ROUND_EXTRA: f64 = 0.1;

/// Above this loss the rate grows only slowly: the link may be full, with a buffer too short to show it.
const CALM_LOSS: f64 = 0.12;

/// If the queue has not fallen after this many cuts, it is someone else's.
const STUBBORN_ROUNDS: u8 = 4;

/// A queue of under this many targets is none, if it is still there at this share of the rate at which it was first seen.
const SHORT_QUEUE_TARGETS: u32 = 2;
const DISPROVING_SHARE: f64 = 0.6;

/// For this long after a longer queue, a short one may be the start of someone else's next.
const LONG_QUEUE_REMEMBERED: Duration = Duration::from_secs(3);

/// Beside someone else's queue we act as TCP does, and test after this long whether they are still there.
const SHARING: Duration = Duration::from_secs(10);
const SHARING_REMEMBERED: Duration = Duration::from_secs(5);
const SHARING_CUT: f64 = 0.6;
const SHARING_BYTES_PER_ROUND: f64 = 1500.0;

/// A short buffer that has been full from the start hides in the least round trip, and shows only as loss. So suspect
/// loss brings a dip too, if enough is in flight to fill a buffer.
const SUSPECT_BYTES: usize = 3000;

/// The most time that one step of growth makes up for.
const LONGEST_STEP: Duration = Duration::from_millis(250);

/// A rate on the link that surely carries a budget and its packets' headers.
pub(super) fn ceiling(budget: f64) -> f64 {
    budget * 1.1 + 4000.0
}

#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub(super) budget: f64,
    /// The time since the last tick.
    pub(super) elapsed: Duration,
    pub(super) in_flight: usize,
    /// The link's rate or the window held something back in the last tick.
    pub(super) was_limited: bool,
    pub(super) round_trip: Duration,
}

#[derive(Clone, Copy)]
enum Phase {
    Growing,
    Draining { queue: Duration, stubborn_rounds: u8 },
    Sharing { since: Duration, queue: Duration },
}

pub(super) struct RateControl {
    /// In bytes a second, headers included. `None` while the link seems to carry the whole budget.
    rate: Option<f64>,
    phase: Phase,
    delay: QueueDelay,
    delivery: Delivery,
    loss: LossMeter,
    /// The delivery rate when the link was last full.
    capacity: f64,
    /// The highest delivery rate since `capacity` was measured, while draining.
    peak: f64,
    /// The highest delivery rate at which a short queue was seen, since the last long one.
    short_queue_rate: f64,
    last_long_queue: Option<Duration>,
    last_cut: Option<Duration>,
    /// A packet sent since the last cut has been timed, so that cut's effect can be judged.
    round_is_over: bool,
    has_new_sample: bool,
    /// A packet sent since the last cut has been lost since the last adjustment.
    has_new_loss: bool,
    last_adjusted: Duration,
    /// The mean length of a tick.
    tick_seconds: f64,
    last_queue_seen: Duration,
    dips: Dips,
    /// When sharing last ended, and at what rate.
    last_shared: Option<(Duration, f64)>,
}

impl RateControl {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            rate: None,
            phase: Phase::Growing,
            delay: QueueDelay::default(),
            delivery: Delivery::default(),
            loss: LossMeter::default(),
            capacity: 0.0,
            peak: 0.0,
            short_queue_rate: 0.0,
            last_long_queue: None,
            last_cut: None,
            round_is_over: true,
            has_new_sample: false,
            has_new_loss: false,
            last_adjusted: now,
            tick_seconds: 0.0,
            last_queue_seen: now,
            dips: Dips::default(),
            last_shared: None,
        }
    }

    pub(super) fn link_rate(&self) -> Option<f64> {
        self.rate
    }

    pub(super) fn queue_delay(&self) -> Duration {
        self.delay.get().unwrap_or_default()
    }

    /// The link's rate, or less during a dip.
    pub(super) fn sending_rate(&self, now: Duration) -> Option<f64> {
        match self.dips.rate(now) {
            Some(dip) => Some(self.rate.map_or(dip, |rate| rate.min(dip))),
            None => self.rate,
        }
    }

    /// The longest round trip at which the whole rate can still be sent.
    pub(super) fn tolerated_round_trip(&self, smoothed: Duration) -> Duration {
        match (self.phase, self.delay.least_round_trip()) {
            (Phase::Sharing { .. }, _) | (_, None) => smoothed * 3 / 2,
            (_, Some(least)) => least + least / 4 + self.target() * 2,
        }
    }

    fn target(&self) -> Duration {
        let seconds = self.rate.map_or(0.0, |rate| TARGET_BYTES / rate).clamp(TARGET_SECONDS.0, TARGET_SECONDS.1);
        let seconds = seconds.max(self.tick_seconds * TARGET_TICKS);
        Duration::from_micros((seconds * 1e6) as u64) + self.delay.jitter()
    }

    pub(super) fn on_ack(&mut self, ack: &Acknowledged, now: Duration) {
        if ack.ends_stall {
            self.delivery.restart();
            self.delay.forget_recent();
        }
        self.delivery.add(ack.bytes, now);
        if let Some(sample) = ack.round_trip {
            if self.delay.least_round_trip().is_none() {
                self.dips.on_first_sample(ack.bytes_before);
            }
            self.delay.add(sample, now);
            self.has_new_sample = true;
            self.round_is_over |= self.is_since_cut(ack.sent_at);
        }
    }

    /// Counts a packet that is known to have been delivered or lost.
    pub(super) fn on_passed(&mut self, sent_at: Duration, was_lost: bool) {
        if !self.is_since_cut(sent_at) {
            return;
        }
        self.loss.add(was_lost);
        self.has_new_loss |= was_lost;
    }

    fn is_since_cut(&self, sent_at: Duration) -> bool {
        self.last_cut.is_none_or(|cut| sent_at >= cut)
    }

    #[inline]
    pub(super) fn adjust(&mut self, now: Duration, conditions: Conditions) {
        self.tick_seconds += (conditions.elapsed.as_secs_f64() - self.tick_seconds) / 16.0;
        if !std::mem::take(&mut self.has_new_sample) {
            return;
        }
        let lost = std::mem::take(&mut self.has_new_loss);
        let step = (now - std::mem::replace(&mut self.last_adjusted, now)).min(LONGEST_STEP).as_secs_f64();
        let (Some(queue), Some(delivered)) = (self.delay.get(), self.delivery.rate()) else { return };
        if self.dips.is_long(now) {
            self.last_queue_seen = now;
            return;
        }
        if self.loss.shows_congestion() {
            return self.cut_for_loss(now, delivered, conditions);
        }
        let delivered = delivered / (1.0 - self.loss.background());
        if self.is_full(queue, lost) && self.is_disproved(now, queue, delivered) {
            self.delay.forget_least();
            self.capacity = std::mem::take(&mut self.short_queue_rate);
            self.rate = self.rate.map(|rate| rate.max(self.capacity * RESUME));
            self.phase = Phase::Growing;
            return;
        }
        match self.phase {
            Phase::Growing if self.is_full(queue, lost) => {
                if self.round_is_over && (conditions.in_flight > FEWEST_BYTES_QUEUED || conditions.was_limited) {
                    (self.capacity, self.peak) = (delivered, delivered);
                    self.drain(now, queue, delivered, 0, conditions);
                }
                self.last_queue_seen = now;
            }
            Phase::Growing => {
                self.undo_needless_cut(queue, delivered);
                self.grow(now, step, queue, delivered, conditions);
                self.dip_if_due(now, delivered, conditions);
            }
            Phase::Draining { queue: before, stubborn_rounds } => {
                let has_fallen = queue < before.mul_f64(0.9);
                self.drain(now, queue, delivered, stubborn_rounds + u8::from(!has_fallen), conditions);
            }
            Phase::Sharing { since, queue: at_start } => {
                let is_over = now - since > SHARING || queue > at_start * 2 + self.target() || self.is_drained(queue);
                if is_over {
                    self.last_shared = self.rate.map(|rate| (now, rate.min(delivered).max(FLOOR)));
                    self.phase = Phase::Growing;
                } else {
                    self.share(now, step, delivered, lost, conditions);
                }
            }
        }
        self.rate = self.rate.filter(|&rate| rate < ceiling(conditions.budget));
    }

    /// A buffer that is little longer than the target overflows first, so a loss behind any queue counts too.
    fn is_full(&self, queue: Duration, lost: bool) -> bool {
        queue > self.target() || (lost && queue > SHORTEST_QUEUE + self.delay.jitter())
    }

    /// Whether a queue is only a least round trip that is too short, from luck with jitter or from an earlier route.
    fn is_disproved(&mut self, now: Duration, queue: Duration, delivered: f64) -> bool {
        if queue >= self.target() * SHORT_QUEUE_TARGETS {
            self.last_long_queue = Some(now);
        }
        let is_short = self.last_long_queue.is_none_or(|seen| now - seen > LONG_QUEUE_REMEMBERED);
        self.short_queue_rate = if is_short { self.short_queue_rate.max(delivered) } else { 0.0 };
        self.rate.is_some_and(|rate| rate.max(delivered) < self.short_queue_rate * DISPROVING_SHARE)
    }

    fn is_drained(&self, queue: Duration) -> bool {
        queue < self.target().mul_f64(DRAINED)
    }

    fn cut(&mut self, now: Duration, rate: f64) {
        self.rate = Some(rate.max(FLOOR));
        self.last_cut = Some(now);
        self.last_queue_seen = now;
        self.round_is_over = false;
    }

    fn cut_for_loss(&mut self, now: Duration, delivered: f64, conditions: Conditions) {
        let rate = self.rate.unwrap_or(conditions.budget);
        self.capacity = delivered;
        self.loss.on_cut();
        self.cut(now, delivered.min(rate * DRAIN_SHARE.1));
    }

    /// A cut goes by what was delivered before it, which is too little if the sender had paused. What was still on its way
    /// then shows that.
    fn undo_needless_cut(&mut self, queue: Duration, delivered: f64) {
        let proven = delivered * PROVEN_SHARE;
        if self.is_drained(queue) && self.rate.is_some_and(|rate| rate < proven) {
            (self.rate, self.capacity) = (Some(proven), proven);
        }
    }

    fn grow(&mut self, now: Duration, step: f64, queue: Duration, delivered: f64, conditions: Conditions) {
        if !self.is_drained(queue) {
            self.last_queue_seen = now;
        }
        let Some(rate) = self.rate else { return };
        let is_calm = now - self.last_queue_seen > CALM && self.loss.mean() < CALM_LOSS;
        let is_carried = rate * (1.0 - self.loss.mean()) < delivered * MOST_AHEAD;
        let growth = match conditions.was_limited {
            // What an idle sender delivers says nothing of what the link would carry.
            false => IDLE_GROWTH,
            true if is_calm && is_carried => {
                let doubling = std::f64::consts::LN_2 / (conditions.round_trip.as_secs_f64() + ROUND_EXTRA);
                let past_capacity = (rate / self.capacity.max(FLOOR) - NEAR_CAPACITY).max(0.0);
                (SLOW_GROWTH + ACCELERATION * past_capacity).min(doubling)
            }
            true => SLOW_GROWTH,
        };
        self.rate = Some(rate * (1.0 + growth * step));
    }

    /// Sends less for a moment, to see whether the least round trip is as it seems.
    fn dip_if_due(&mut self, now: Duration, delivered: f64, conditions: Conditions) {
        let is_unseen = conditions.was_limited && self.dips.is_due_for_least(now, self.delay.least_seen_at());
        let is_suspect = self.loss.is_suspect() && conditions.in_flight > SUSPECT_BYTES;
        if let Some(rate) = self.rate.filter(|_| is_unseen) {
            self.dips.begin_short(now, rate / 2.0);
        } else if is_suspect && self.dips.is_due_for_loss(now) {
            self.dips.begin_short(now, (delivered / 2.0).max(FLOOR));
        }
        if let Some(least) = self.delay.least_round_trip().filter(|_| self.rate.is_some()) {
            let capacity = self.capacity.max(FLOOR);
            self.dips.drain_untimed(now, least, capacity, (capacity / 2.0).max(FLOOR));
        }
    }

    fn drain(&mut self, now: Duration, queue: Duration, delivered: f64, stubborn_rounds: u8, conditions: Conditions) {
        let shared_rate = self.last_shared.filter(|&(end, _)| now - end < SHARING_REMEMBERED).map(|(_, rate)| rate);
        let enough_rounds = if shared_rate.is_some() { STUBBORN_ROUNDS / 2 } else { STUBBORN_ROUNDS };
        self.peak = self.peak.max(delivered);
        if self.is_drained(queue) || queue.as_secs_f64() < self.tick_seconds * DRAINED_TICKS {
            // Acknowledgements spread out as a queue grows and bunch up as it drains, so the truth lies between.
            self.capacity = self.capacity.max(self.capacity.midpoint(self.peak));
            self.rate = Some((self.capacity * RESUME).max(FLOOR));
            self.last_queue_seen = now;
            self.phase = Phase::Growing;
        } else if self.round_is_over && stubborn_rounds >= enough_rounds {
            self.rate = shared_rate.or(self.rate);
            self.phase = Phase::Sharing { since: now, queue };
        } else if self.round_is_over {
            let share = if stubborn_rounds >= 2 { 0.0 } else { 1.0 - queue.as_secs_f64() / DRAIN_SECONDS };
            let rate = delivered.min(self.rate.unwrap_or(ceiling(conditions.budget)));
            if stubborn_rounds > 0 && delivered < self.capacity * (1.0 - DELIVERY_NOISE) {
                (self.capacity, self.peak) = (delivered, delivered);
            }
            self.cut(now, rate * share.clamp(DRAIN_SHARE.0, DRAIN_SHARE.1));
            self.phase = Phase::Draining { queue, stubborn_rounds };
        }
    }

    fn share(&mut self, now: Duration, step: f64, delivered: f64, lost: bool, conditions: Conditions) {
        let rate = self.rate.unwrap_or(conditions.budget);
        if lost {
            self.cut(now, rate * SHARING_CUT);
        } else if conditions.was_limited && rate < 2.0 * delivered {
            let round = conditions.round_trip.as_secs_f64().max(TARGET_SECONDS.0);
            self.rate = Some(rate + SHARING_BYTES_PER_ROUND / round * step / round);
        }
        self.capacity = rate;
    }
}
