//! When a client runs each tick: just early enough that its input is nearly always in time.
//!
//! The predicted time is the client's `now` plus an offset. Each report names the newest input that one of the server's
//! ticks had. The client knows when it sent that one, so it learns the offset that this tick *needed*. Delay, jitter,
//! loss and the client's frame rate all show in that, and the offset in use does not, so the steering cannot swing.

use std::collections::VecDeque;
use std::time::Duration;

use crate::follower::Follower;
use crate::histogram::Histogram;
use crate::steering::spans::Spans;
use crate::tick::{ServerTime, Tick};

/// The usual need is the median of this long, and of at least this many ticks.
const USUAL_OVER: Duration = Duration::from_millis(400);
const FEWEST_NEEDS: u64 = 5;

/// The share of the inputs that are to be in time.
const IN_TIME: f32 = 0.9985;

/// The margin is reviewed this often, and each time what was seen before counts this much: half after 15 s.
const REVIEW_EVERY: Duration = Duration::from_millis(100);
const DECAY: f32 = 0.9954;
const LONGEST_MARGIN: Duration = Duration::from_millis(250);

/// Inputs that are late for longer than this, and a frame, met a stall or a new route. No margin is for those.
const STALL: Duration = Duration::from_millis(100);

/// After this long without a report of a new input, the round trip says more than the reports do.
const STALE: Duration = Duration::from_secs(1);

/// An error of this many seconds changes the ticks' speed by this share.
const SMALL_ERROR: f64 = 0.01;
const GENTLE_SPEED: f64 = 0.04;

/// While inputs are late, each second of that adds this much speed. Past `JUMP` seconds, ticks are left out.
const HURRY: f64 = 10.0;
const JUMP: f64 = 0.25;

/// A lead that is this many seconds too long is shed quickly, but the ticks never lose more than this share of speed.
const FAR_AHEAD: f64 = 0.1;
const MOST_SLOWED: f64 = 0.9;

/// What the connection knows of the server's time.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) newest_tick: Tick,
    /// The server's time when a packet that is sent now gets there.
    pub(crate) arrival: ServerTime,
    /// On a local link nothing has to be estimated: the ticks up to this one are due, and `arrival` is the predicted time.
    pub(crate) local_due: Option<Tick>,
}

pub(super) struct Lead {
    spans: Spans,
    /// In seconds, as are the needs and the margin.
    offset: Option<Follower>,
    /// The ticks that have been run, and when.
    ran: VecDeque<(Tick, Duration)>,
    /// The usual time between the frames that run ticks.
    frame: Duration,
    /// Those of the last ticks that had a new input.
    needs: VecDeque<f64>,
    sorted: Vec<f64>,
    usual_need: f64,
    least_need: f64,
    /// By how much ticks needed more than usual.
    excess: Histogram,
    margin: f64,
    /// The first tick of a run that needed more than the margin, and its excesses while it may still be jitter.
    late_since: Option<Tick>,
    late_run: Vec<f64>,
    /// The newest report, the newest input in any, and when that came.
    reported: (Tick, Tick),
    last_progress: Duration,
    last_review: Tick,
}

impl Lead {
    pub(super) fn new(spans: Spans) -> Self {
        Self {
            spans,
            offset: None,
            ran: VecDeque::new(),
            frame: Duration::ZERO,
            needs: VecDeque::new(),
            sorted: Vec::new(),
            usual_need: 0.0,
            least_need: 0.0,
            excess: Histogram::up_to(LONGEST_MARGIN),
            margin: least_margin(spans),
            late_since: None,
            late_run: Vec::new(),
            reported: Default::default(),
            last_progress: Duration::ZERO,
            last_review: Tick::default(),
        }
    }

    /// The last tick that has been run.
    pub(super) fn tick(&self) -> Option<Tick> {
        self.ran.back().map(|&(tick, _)| tick)
    }

    /// The predicted time in seconds.
    pub(super) fn time(&self, now: Duration) -> Option<f64> {
        self.offset.map(|offset| now.as_secs_f64() + offset.at(now))
    }

    /// The first tick that a packet which is sent now can still be in time for.
    pub(super) fn earliest_in_time(&self, now: Duration) -> Tick {
        let seconds = if self.needs.is_empty() {
            self.time(now).unwrap_or(0.0) - JUMP
        } else {
            now.as_secs_f64() + self.least_need
        };
        Tick((seconds / self.spans.tick_length().as_secs_f64()).round() as u64)
    }

    /// The next tick to run, if its time has come.
    pub(super) fn poll(&mut self, now: Duration, outlook: Outlook) -> Option<Tick> {
        match outlook.local_due {
            Some(_) => {
                self.offset = Some(Follower::resting_at(outlook.arrival.get().as_secs_f64() - now.as_secs_f64()))
            }
            None => self.steer(now, outlook),
        }
        let by_time = Tick((self.time(now)? / self.spans.tick_length().as_secs_f64()) as u64);
        let due = outlook.local_due.unwrap_or(by_time).min(outlook.newest_tick + self.spans.ahead);
        let tick = match self.ran.back() {
            Some(&(last, _)) if last >= due => return None,
            Some(&(last, at)) => {
                if now > at {
                    self.frame = (self.frame * 7 + (now - at).min(LONGEST_MARGIN)) / 8;
                }
                // After a long pause the server has gone on without these ticks.
                if due - last > self.spans.late.max(2) { due } else { last.next() }
            }
            None => due,
        };
        if self.ran.len() as u64 > 2 * self.spans.ahead {
            self.ran.pop_front();
        }
        self.ran.push_back((tick, now));
        Some(tick)
    }

    fn steer(&mut self, now: Duration, outlook: Outlook) {
        if now.saturating_sub(self.last_progress) > STALE {
            self.needs.clear();
        }
        let need = match self.needs.is_empty() {
            true => (outlook.arrival + self.spans.tick_length()).get().as_secs_f64() - now.as_secs_f64(),
            false => self.usual_need,
        };
        let (target, margin) = (need + self.margin, self.margin);
        match &mut self.offset {
            Some(offset) if target - offset.at(now) < JUMP + margin => {
                offset.steer(now, target, |error| pace(error, margin))
            }
            offset => *offset = Some(Follower::resting_at(target)),
        }
    }

    /// When the server took the input for `tick`, the `newest` was the last that it had.
    pub(super) fn on_report(&mut self, tick: Tick, newest: Tick, now: Duration) {
        let Ok(at) = self.ran.binary_search_by_key(&newest, |&(tick, _)| tick) else { return };
        if tick <= self.reported.0 {
            return;
        }
        let need = self.spans.time_of(tick).get().as_secs_f64() - self.ran[at].1.as_secs_f64();
        if newest > self.reported.1 {
            self.last_progress = now;
            self.add_need(need);
        }
        self.reported = (tick, newest.max(self.reported.1));
        // Ticks that are held back on purpose leave gaps, which say nothing of the link.
        let is_far_ahead = self.offset.is_some_and(|offset| offset.at(now) - self.usual_need - self.margin > FAR_AHEAD);
        if !self.needs.is_empty() && !is_far_ahead {
            self.add_excess(tick, need - self.usual_need);
        }
        if self.spans.length_of(tick - self.last_review) >= REVIEW_EVERY {
            self.review(tick);
        }
    }

    fn add_need(&mut self, need: f64) {
        if self.needs.len() as u64 >= self.spans.ticks_in(USUAL_OVER).clamp(FEWEST_NEEDS, self.spans.kept) {
            self.needs.pop_front();
        }
        self.needs.push_back(need);
        self.sorted.clear();
        self.sorted.extend(&self.needs);
        self.sorted.sort_unstable_by(f64::total_cmp);
        (self.least_need, self.usual_need) = (self.sorted[0], self.sorted[self.sorted.len() / 2]);
    }

    fn add_excess(&mut self, tick: Tick, excess: f64) {
        if excess > self.margin {
            let since = *self.late_since.get_or_insert(tick);
            match self.spans.length_of(tick - since) < STALL + self.frame {
                true => self.late_run.push(excess),
                false => self.late_run.clear(),
            }
            return;
        }
        self.late_since = None;
        for excess in self.late_run.drain(..).chain([excess]) {
            self.excess.add(Duration::try_from_secs_f64(excess).unwrap_or_default(), 1.0);
        }
    }

    fn review(&mut self, tick: Tick) {
        self.last_review = tick;
        let needed = self.excess.quantile(IN_TIME).unwrap_or_default();
        self.margin = needed.as_secs_f64().max(least_margin(self.spans));
        self.excess.decay(DECAY);
    }
}

/// Reports count in whole ticks, so with less than one to spare a client would not see lateness coming.
fn least_margin(spans: Spans) -> f64 {
    (spans.tick_length() + Duration::from_micros(500)).as_secs_f64()
}

fn pace(error: f64, margin: f64) -> f64 {
    let gentle = GENTLE_SPEED * (error.abs() / SMALL_ERROR).min(1.0);
    match error > 0.0 {
        true => gentle + HURRY * (error - margin).max(0.0),
        false => (gentle + 2.0 * (-error - FAR_AHEAD).max(0.0)).min(MOST_SLOWED),
    }
}
