//! Running totals of spans, in memory that does not grow with time.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::load_log::LoadLog;
use super::span::{Payer, Purpose, Span};
use crate::show::Extent;

/// A whole number of ticks at the usual rates, so that a steady stream draws a level line.
const SHORTEST_INTERVAL_MILLIS: u64 = 500;

/// Past this many, the intervals are joined in pairs.
const MAX_INTERVALS: u64 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) bits: u64,
    pub(super) count: u64,
    pub(super) extent: Option<Extent>,
}

#[derive(Clone, Default)]
pub(super) struct Ledger {
    pub(super) tallies: BTreeMap<(Payer, Purpose), Tally>,
    /// Bits by interval. Intervals count from time zero, so that those of two ledgers line up.
    timeline: BTreeMap<(Payer, u64), u64>,
    /// How often the interval has been doubled.
    doublings: u32,
    /// When the first and the last packet were sent, in milliseconds.
    times: Option<(u64, u64)>,
    /// Of one connection, so it is not merged.
    pub(super) load: LoadLog,
}

impl Ledger {
    pub(super) fn add(&mut self, now: Duration, spans: &[Span]) {
        let millis = now.as_millis().min(u64::MAX.into()) as u64;
        self.widen((millis, millis));
        let interval = self.interval_at(millis);
        for span in spans {
            let bits = span.bits as u64;
            if let Some(payer) = span.assembled {
                self.refund(payer, bits);
            }
            self.tally((span.payer, span.purpose), Tally { bits, count: 1, extent: span.extent });
            if span.assembled != Some(span.payer) {
                *self.timeline.entry((span.payer, interval)).or_default() += bits;
            }
        }
    }

    /// Takes back bits that were counted as parts, now that it is known what they held.
    fn refund(&mut self, payer: Payer, mut bits: u64) {
        self.tallies.entry((payer, Purpose::Parts)).or_default().bits -= bits;
        if payer != Payer::Snapshots {
            return;
        }
        let mut intervals = self.timeline.range_mut((payer, 0)..=(payer, u64::MAX));
        while bits > 0
            && let Some((_, paid)) = intervals.next_back()
        {
            let taken = bits.min(*paid);
            (*paid, bits) = (*paid - taken, bits - taken);
        }
    }

    fn tally(&mut self, key: (Payer, Purpose), more: Tally) {
        let tally = self.tallies.entry(key).or_default();
        tally.bits += more.bits;
        tally.count += more.count;
        tally.extent = tally.extent.into_iter().chain(more.extent).reduce(Extent::union);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let Some(times) = other.times else { return };
        self.widen(times);
        other.tallies.iter().for_each(|(&key, &tally)| self.tally(key, tally));
        self.merge_timeline(&other.timeline, other.doublings);
    }

    fn merge_timeline(&mut self, timeline: &BTreeMap<(Payer, u64), u64>, doublings: u32) {
        for (&(payer, interval), bits) in timeline {
            *self.timeline.entry((payer, interval >> (self.doublings - doublings))).or_default() += bits;
        }
    }

    /// Widens the time covered, and the intervals if there would be too many.
    fn widen(&mut self, (from, to): (u64, u64)) {
        let (first, last) = self.times.map_or((from, to), |(first, last)| (first.min(from), last.max(to)));
        self.times = Some((first, last));
        while self.interval_at(last) - self.interval_at(first) >= MAX_INTERVALS {
            let finer = std::mem::take(&mut self.timeline);
            self.doublings += 1;
            self.merge_timeline(&finer, self.doublings - 1);
        }
    }

    fn interval_at(&self, millis: u64) -> u64 {
        (millis / SHORTEST_INTERVAL_MILLIS) >> self.doublings
    }

    fn intervals(&self) -> Option<RangeInclusive<u64>> {
        self.times.map(|(first, last)| self.interval_at(first)..=self.interval_at(last))
    }

    pub(super) fn interval(&self) -> Duration {
        Duration::from_millis(SHORTEST_INTERVAL_MILLIS << self.doublings)
    }

    pub(super) fn duration(&self) -> Duration {
        Duration::from_millis(self.times.map_or(0, |(first, last)| last - first))
    }

    /// A payer's bits in each interval of a ledger that this one was merged into, or of this one.
    pub(super) fn timeline(&self, payer: Payer, whole: &Self) -> Vec<u64> {
        let Some(intervals) = whole.intervals() else { return Vec::new() };
        let mut bits = vec![0; intervals.clone().count()];
        for (&(_, interval), paid) in self.timeline.range((payer, 0)..=(payer, u64::MAX)) {
            bits[((interval >> (whole.doublings - self.doublings)) - intervals.start()) as usize] += paid;
        }
        bits
    }
}
