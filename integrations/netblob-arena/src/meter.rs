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
    /// What came from the host, with QUIC's overhead. A browser does not tell.
    pub wire: Option<f32>,
}

/// The bytes so far, of each of the [`Rates`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) down: u64,
    pub(crate) up: u64,
    pub(crate) wire: Option<u64>,
}

/// Turns running totals into rates, four times a second.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    history: VecDeque<Rates>,
    totals: Totals,
    since: Duration,
}

impl Meter {
    /// How many rates are kept.
    pub const LENGTH: usize = 80;

    const PERIOD: Duration = Duration::from_millis(250);

    pub(crate) fn record(&mut self, now: Duration, totals: Totals) {
        let elapsed = now.saturating_sub(self.since);
        if elapsed < Self::PERIOD {
            return;
        }
        let rate = |total: u64, before: u64| total.saturating_sub(before) as f32 / elapsed.as_secs_f32();
        self.history.push_front(Rates {
            down: rate(totals.down, self.totals.down),
            up: rate(totals.up, self.totals.up),
            wire: totals.wire.map(|wire| rate(wire, self.totals.wire.unwrap_or(0))),
        });
        self.history.truncate(Self::LENGTH);
        (self.totals, self.since) = (totals, now);
    }

    /// The rates, newest first.
    pub fn history(&self) -> impl Iterator<Item = Rates> {
        self.history.iter().copied()
    }
}
