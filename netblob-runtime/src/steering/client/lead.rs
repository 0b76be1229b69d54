//! When a client runs each tick: just early enough that its input is nearly always in time.
//!
//! The predicted time is the client's `now` plus an offset. Each report names the newest input that one of the server's
//! ticks had. The client knows when it sent that one, so it learns the offset that this tick *needed*. Delay, jitter,
//! loss and the client's frame rate all show in that, and the offset in use does not, so the steering cannot swing.
//! The offset heads for the `usual` need plus a `margin`.

mod margin;
mod usual;

use std::collections::VecDeque;
use std::time::Duration;

use crate::follower::Follower;
use crate::steering::spans::Spans;
use crate::tick::{ServerTime, Tick};
use margin::Margin;
use usual::UsualNeed;

/// After this long without a report of a new input, the round trip says more than the reports do.
const STALE: Duration = Duration::from_secs(1);

/// An error of this many seconds changes the ticks' speed by this share.
const SMALL_ERROR: f64 = 0.01;
const GENTLE_SPEED: f64 = 0.04;

/// Once most inputs are late, each second of the error adds this much speed until it is small. If they are late by more
/// than `JUMP` seconds, ticks are left out.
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
    is_hurrying: bool,
    /// The ticks that have been run, and when.
    ran: VecDeque<(Tick, Duration)>,
    /// The usual time between the frames that run ticks.
    frame: Duration,
    usual: UsualNeed,
    margin: Margin,
    /// The newest report, the newest input in any, and when that came.
    reported: (Tick, Tick),
    last_progress: Duration,
}

impl Lead {
    pub(super) fn new(spans: Spans) -> Self {
        Self {
            spans,
            offset: None,
            is_hurrying: false,
            ran: VecDeque::new(),
            frame: Duration::ZERO,
            usual: UsualNeed::new(spans),
            margin: Margin::new(spans),
            reported: Default::default(),
            last_progress: Duration::ZERO,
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
        let seconds = match self.usual.least() {
            Some(need) => now.as_secs_f64() + need,
            None => self.time(now).unwrap_or(0.0) - JUMP,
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
                    self.frame = (self.frame * 7 + (now - at).min(margin::LONGEST)) / 8;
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
            self.usual.forget();
        }
        let by_round_trip = (outlook.arrival + self.spans.tick_length()).get().as_secs_f64() - now.as_secs_f64();
        let margin = self.margin.seconds();
        let target = self.usual.median().unwrap_or(by_round_trip) + margin;
        let Some(offset) = self.offset.as_mut().filter(|offset| target - offset.at(now) < JUMP + margin) else {
            self.offset = Some(Follower::resting_at(target));
            return;
        };
        self.is_hurrying = target - offset.at(now) > if self.is_hurrying { SMALL_ERROR / 4.0 } else { margin };
        offset.steer(now, target, |error| pace(error, self.is_hurrying));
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
            self.usual.add(need);
        }
        self.reported = (tick, newest.max(self.reported.1));
        let Some((usual, offset)) = self.usual.median().zip(self.offset) else { return };
        // Ticks that are held back on purpose leave gaps, which say nothing of the link.
        if offset.at(now) - usual - self.margin.seconds() <= FAR_AHEAD {
            self.margin.on_tick(tick, Duration::try_from_secs_f64(need - usual).unwrap_or_default(), self.frame);
        }
    }
}

/// By what share the ticks run faster or slower, to close an error of so many seconds.
fn pace(error: f64, is_hurrying: bool) -> f64 {
    let gentle = GENTLE_SPEED * (error.abs() / SMALL_ERROR).min(1.0);
    match is_hurrying {
        true => gentle + HURRY * error,
        false => (gentle + 2.0 * (-error - FAR_AHEAD).max(0.0)).min(MOST_SLOWED),
    }
}
