//! The client's end of a [`LocalLink`](crate::matches::LocalLink), and its clock, which has nothing to estimate.

use std::time::Duration;

use netblob_core::Protocol;

use super::Client;
use crate::config::Config;
use crate::steering::Outlook;
use crate::tick::{Clock, Tick};

/// A host whose frames are longer than this many ticks misses inputs.
const MOST_TICKS_AHEAD: u64 = 8;

/// A time that runs with the client's clock, but stays between the server's last two ticks. So motion is even, and
/// stops and starts with the server.
#[derive(Default)]
pub(super) struct LocalClock {
    previous_tick: Duration,
    newest: Clock,
    /// The client's time at the last exchange, and what the clock would have shown then without its bounds.
    last_now: Duration,
    unbounded: Duration,
    pace: Pace,
}

/// How many ticks the server runs between two of the client's polls for a tick.
#[derive(Default)]
struct Pace {
    last_polled: Tick,
    recent: [u64; 8],
}

impl Pace {
    /// The ticks that need an input now. The largest recent step does not count, so one slow frame adds no lead.
    fn ticks_ahead(&mut self, newest: Tick) -> u64 {
        if newest > self.last_polled {
            self.recent.rotate_left(1);
            self.recent[self.recent.len() - 1] = newest - std::mem::replace(&mut self.last_polled, newest);
        }
        let mut sorted = self.recent;
        sorted.sort_unstable();
        sorted[sorted.len() - 2].clamp(1, MOST_TICKS_AHEAD)
    }
}

impl LocalClock {
    fn follow(&mut self, clock: Clock, now: Duration, tick_length: Option<Duration>) {
        // Only the bounds that a frame ended with count, as its tick may come after its first exchange.
        if now > self.last_now {
            self.unbounded = self.at(self.last_now).saturating_add(now - self.last_now);
            self.last_now = now;
        }
        if clock.tick > self.newest.tick {
            self.previous_tick = tick_length.map_or(self.newest.time(), |length| clock.time().saturating_sub(length));
            self.newest = clock;
            // Otherwise it could settle at the newest tick, with nothing to blend towards.
            if self.unbounded >= clock.time() {
                self.unbounded = self.previous_tick;
            }
        }
    }

    pub(super) fn at(&self, now: Duration) -> Duration {
        let time = self.unbounded.saturating_add(now.saturating_sub(self.last_now));
        time.max(self.previous_tick).min(self.newest.time())
    }

    pub(super) fn last_tick_length(&self) -> Duration {
        self.newest.time().saturating_sub(self.previous_tick)
    }
}

impl Client {
    pub(crate) fn new_local(protocol: &Protocol, config: Config, now: Duration) -> Self {
        let mut client = Self::new(protocol, config, now);
        client.endpoint.connection.set_timeout(Duration::MAX);
        client.local = Some(LocalClock::default());
        client
    }

    pub(super) fn local_outlook(&mut self, now: Duration) -> Option<Outlook> {
        let (server_time, tick_length) = (self.server_time(now), self.config.tick_length?);
        let LocalClock { newest, pace, .. } = self.local.as_mut()?;
        let ahead = pace.ticks_ahead(newest.tick);
        let arrival = server_time + tick_length * ahead as u32;
        Some(Outlook { newest_tick: newest.tick, arrival, local_due: Some(newest.tick + ahead) })
    }

    pub(crate) fn follow_local_clock(&mut self, clock: Clock, now: Duration) {
        if let Some(local) = &mut self.local {
            local.follow(clock, self.time.advance(now), self.config.tick_length);
        }
    }
}
