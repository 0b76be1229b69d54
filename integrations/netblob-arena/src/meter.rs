//! The recent history of a connection's traffic.

use std::collections::VecDeque;
use std::time::Duration;

/// Bytes a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    /// netblob's packets from the host.
    pub down: f32,
    /// netblob's packets to the host.
    pub up: f32,
    /// What came from the host, with QUIC's overhead.
    pub wire: f32,
}

/// Turns running totals into rates, four times a second.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    history: VecDeque<Rates>,
    totals: [u64; 3],
    since: Duration,
}

impl Meter {
    /// How many rates are kept.
    pub const LENGTH: usize = 80;

    const PERIOD: Duration = Duration::from_millis(250);

    /// The totals are in the order of the fields of [`Rates`].
    pub(crate) fn record(&mut self, now: Duration, totals: [u64; 3]) {
        let elapsed = now - self.since;
        if elapsed < Self::PERIOD {
            return;
        }
        let [down, up, wire] = [0, 1, 2].map(|at| (totals[at] - self.totals[at]) as f32 / elapsed.as_secs_f32());
        self.history.push_front(Rates { down, up, wire });
        self.history.truncate(Self::LENGTH);
        (self.totals, self.since) = (totals, now);
    }

    /// The rates, newest first.
    pub fn history(&self) -> impl Iterator<Item = Rates> {
        self.history.iter().copied()
    }
}
