//! The byte budget: a token bucket whose rate backs off while the link is congested.

use std::time::Duration;

use crate::config::Budget;

/// How much unused budget carries over to a later tick.
const BURST: Duration = Duration::from_millis(20);

/// A stalled game does not make up for more than this in one go.
const LONGEST_TICK: Duration = Duration::from_millis(250);

/// How far urgent blobs may overdraw the budget.
const OVERDRAFT: f64 = 4096.0;

/// Congestion is judged over periods of a round trip, and at least this long.
const PERIOD: Duration = Duration::from_millis(250);

/// The fewest packets that a share of losses is judged by.
const SAMPLE: u32 = 8;

/// Radio links lose a tenth of their packets however slowly one sends, so only more than this share is congestion.
const CONGESTED_LOSS: f64 = 0.2;

/// A round trip of one and a half times the usual, plus this, means that a queue is building.
const CONGESTED_DELAY: Duration = Duration::from_millis(40);

const BACK_OFF: f64 = 0.75;
const RECOVER: f64 = 1.0 / 16.0;
const FLOOR: f64 = 1.0 / 4.0;

pub(super) struct Pacer {
    budget: Budget,
    /// The part of the budget in use, from `FLOOR` to 1.
    share: f64,
    tokens: f64,
    period_start: Duration,
    delivered: u32,
    lost: u32,
    was_congested: bool,
    usual_round_trip: Option<Duration>,
}

impl Pacer {
    pub(super) fn new(budget: Budget, now: Duration) -> Self {
        Self {
            budget,
            share: 1.0,
            tokens: budget.0.map_or(0.0, |rate| f64::from(rate) * BURST.as_secs_f64()),
            period_start: now,
            delivered: 0,
            lost: 0,
            was_congested: false,
            usual_round_trip: None,
        }
    }

    pub(super) fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    pub(super) fn current(&self) -> Budget {
        Budget(self.budget.0.map(|rate| (f64::from(rate) * self.share) as u32))
    }

    pub(super) fn tick(&mut self, now: Duration, elapsed: Duration, round_trip: Option<Duration>) {
        let Some(rate) = self.budget.0 else { return };
        if let Some(round_trip) = round_trip
            && now - self.period_start >= round_trip.max(PERIOD)
        {
            self.period_start = now;
            self.judge(round_trip);
        }
        let rate = f64::from(rate) * self.share;
        let elapsed = elapsed.min(LONGEST_TICK);
        self.tokens = (self.tokens + rate * elapsed.as_secs_f64()).min(rate * elapsed.max(BURST).as_secs_f64());
    }

    fn judge(&mut self, round_trip: Duration) {
        // The usual round trip creeps up, so that a longer route stops looking like congestion.
        let usual = self.usual_round_trip.map_or(round_trip, |usual| (usual * 63 + round_trip) / 64).min(round_trip);
        self.usual_round_trip = Some(usual);
        let delayed = round_trip > usual * 3 / 2 + CONGESTED_DELAY;
        let total = self.lost + self.delivered;
        if total < SAMPLE && self.lost > 0 && !delayed {
            return;
        }
        let congested = delayed || f64::from(self.lost) > f64::from(total) * CONGESTED_LOSS;
        (self.lost, self.delivered) = (0, 0);
        // One bad period is a burst. Two in a row are lasting.
        match (std::mem::replace(&mut self.was_congested, congested), congested) {
            (true, true) => self.share = (self.share * BACK_OFF).max(FLOOR),
            (false, false) => self.share = (self.share + RECOVER).min(1.0),
            _ => {}
        }
    }

    pub(super) fn on_fate(&mut self, fate: super::Fate) {
        match fate {
            super::Fate::Lost => self.lost = self.lost.saturating_add(1),
            super::Fate::Late => self.lost = self.lost.saturating_sub(1),
            super::Fate::Delivered => {}
        }
        self.delivered = self.delivered.saturating_add(fate.delivered().into());
    }

    /// The bytes that may be sent now.
    #[inline]
    pub(super) fn allowance(&self, urgent: bool) -> usize {
        match self.budget.0 {
            None => usize::MAX,
            Some(_) => (self.tokens + if urgent { OVERDRAFT } else { 0.0 }) as usize,
        }
    }

    /// Bare acknowledgements go out regardless, so they run up no debt: it could silence everything else for good.
    pub(super) fn spend(&mut self, bytes: usize, has_content: bool) {
        if self.budget.0.is_some() {
            let left = self.tokens - bytes as f64;
            self.tokens = if has_content { left } else { left.max(self.tokens.min(0.0)) };
        }
    }
}
