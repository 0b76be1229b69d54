//! Congestion control: how many bytes a connection may send now.
//!
//! Three limits apply. The budget is the game's. The link's rate is what `rate` has found from acknowledgements. The
//! window stops a sender whose packets go unanswered, before any estimate has caught up.

mod bucket;
mod delay;
mod delivery;
mod dip;
mod loss;
mod rate;

use std::time::Duration;

use super::rtt::RoundTrip;
use crate::config::Budget;
use crate::load::{Limit, Load};
use crate::packet::writer::Allowance;
use bucket::Bucket;
use rate::{Conditions, RateControl};

/// What UDP and IPv4 add to a packet. It counts against the link's rate, and never against the budget.
pub(super) const HEADER_BYTES: usize = 28;

/// A stalled game does not make up for more than this in one go.
const LONGEST_TICK: Duration = Duration::from_millis(250);

/// How far urgent blobs may overdraw each limit.
const OVERDRAFT: f64 = 4096.0;

/// The window always has room for a packet and a half of the usual size.
const SMALLEST_WINDOW: f64 = 1500.0;

/// On a slow link, packets wait until they can have this many bytes, so that headers do not take most of it.
const WORTHWHILE_BYTES: f64 = 128.0;

/// But no longer than this.
const WORTHWHILE_WAIT: f64 = 0.05;

/// What one acknowledgement shows of the link.
pub(super) struct Acknowledged {
    /// The size on the link of the packets that it is news of.
    pub(super) bytes: usize,
    /// When the newest of those was sent.
    pub(super) sent_at: Duration,
    /// The size of all the content that was sent before it.
    pub(super) bytes_before: u64,
    pub(super) round_trip: Option<Duration>,
    pub(super) ends_stall: bool,
}

pub(super) struct Congestion {
    budget: Budget,
    budget_bucket: Bucket,
    rate: RateControl,
    /// `None` while the budget is the only rate.
    link_bucket: Option<Bucket>,
    /// The least that the link's bucket must hold for a packet to leave.
    worthwhile: f64,
    window: f64,
    /// What has held back sending in this tick, and in the last.
    limit: Limit,
    last_limit: Limit,
}

impl Congestion {
    pub(super) fn new(budget: Budget, now: Duration) -> Self {
        let rate = f64::from(budget.rate().unwrap_or_default());
        Self {
            budget,
            budget_bucket: Bucket::full(rate),
            rate: RateControl::new(now),
            link_bucket: None,
            worthwhile: 0.0,
            window: f64::INFINITY,
            limit: Limit::Nothing,
            last_limit: Limit::Nothing,
        }
    }

    pub(super) fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.budget != Budget::UNLIMITED
    }

    /// The budget, or the link's rate if that is less.
    pub(super) fn current_budget(&self) -> Budget {
        let link_rate = self.rate.link_rate().map_or(u32::MAX, |rate| rate as u32);
        Budget(self.budget.rate().map(|budget| budget.min(link_rate)))
    }

    pub(super) fn last_limit(&self) -> Limit {
        self.last_limit
    }

    pub(super) fn load(&self) -> Load {
        Load {
            limit: if self.limit == Limit::Nothing { self.last_limit } else { self.limit },
            link_rate: self.rate.link_rate().filter(|_| self.is_on()).map(|rate| rate as u32),
            queue_delay: if self.is_on() { self.rate.queue_delay() } else { Duration::ZERO },
            ..Load::default()
        }
    }

    #[inline]
    pub(super) fn on_ack(&mut self, ack: &Acknowledged, now: Duration) {
        if self.is_on() {
            self.rate.on_ack(ack, now);
        }
    }

    pub(super) fn on_passed(&mut self, sent_at: Duration, lost: bool) {
        self.rate.on_passed(sent_at, lost);
    }

    /// Adjusts the link's rate, and hands out this tick's bytes.
    #[inline]
    pub(super) fn tick(&mut self, now: Duration, elapsed: Duration, round_trip: &RoundTrip, in_flight: usize) {
        self.last_limit = std::mem::take(&mut self.limit);
        let Some(budget) = self.budget.rate().map(f64::from) else { return };
        let elapsed = elapsed.min(LONGEST_TICK);
        let was_limited = self.last_limit == Limit::Link;
        self.rate.adjust(now, Conditions { budget, elapsed, in_flight, was_limited, round_trip: round_trip.get() });
        self.budget_bucket.refill(budget, elapsed, 0.0);

        let sending_rate = self.rate.sending_rate(now);
        match sending_rate {
            Some(rate) => {
                self.worthwhile = HEADER_BYTES as f64 + WORTHWHILE_BYTES.min(rate * WORTHWHILE_WAIT);
                self.link_bucket.get_or_insert_default().refill(rate, elapsed, self.worthwhile);
            }
            None => self.link_bucket = None,
        }
        let window_time = self.rate.tolerated_round_trip(round_trip.get()) + elapsed + round_trip.usual_wait() * 2;
        let rate = self.rate.link_rate().unwrap_or(rate::ceiling(budget));
        self.window = (rate * window_time.as_secs_f64()).max(SMALLEST_WINDOW);
    }

    /// What the link's rate and the window leave for content. It is negative after an overdraft.
    #[inline]
    fn link_bytes(&self, in_flight: usize) -> f64 {
        let paced = match self.link_bucket.as_ref().map(Bucket::bytes) {
            None => f64::INFINITY,
            Some(bytes) if bytes < self.worthwhile => bytes.min(0.0),
            Some(bytes) => bytes - HEADER_BYTES as f64,
        };
        paced.min(self.window - in_flight as f64)
    }

    #[inline]
    pub(super) fn allowance(&self, in_flight: usize) -> Allowance {
        if !self.is_on() {
            return Allowance { ordinary: usize::MAX, urgent: usize::MAX };
        }
        let bytes = self.budget_bucket.bytes().min(self.link_bytes(in_flight));
        Allowance { ordinary: bytes as usize, urgent: (bytes + OVERDRAFT) as usize }
    }

    pub(super) fn window_is_closed(&self, in_flight: usize) -> bool {
        self.is_on() && in_flight as f64 + 1.0 > self.window
    }

    /// Notes that something waits, and that there is no allowance for it.
    pub(super) fn on_held_back(&mut self, in_flight: usize) {
        let budget_bytes = self.budget_bucket.bytes();
        let by_budget = self.is_on() && budget_bytes < 1.0 && budget_bytes <= self.link_bytes(in_flight);
        self.limit = if by_budget { Limit::Budget } else { Limit::Link };
    }

    #[inline]
    pub(super) fn on_sent(&mut self, len: usize, has_content: bool) {
        if self.is_on() {
            self.budget_bucket.spend(len, has_content);
            // On a link too slow for the acknowledgements alone, content would never get together a worthwhile packet.
            if let Some(bucket) =
                self.link_bucket.as_mut().filter(|bucket| has_content || bucket.bytes() > self.worthwhile)
            {
                bucket.spend(len + HEADER_BYTES, has_content);
            }
        }
    }
}
