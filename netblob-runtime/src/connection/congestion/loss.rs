//! Tells the loss that our own sending causes from the loss that a link has anyway.
//!
//! Radio links lose up to a fifth of their packets however slowly one sends. A link whose buffer is too short to show a
//! queue has no other sign of congestion than loss, but then that loss grows with the rate, and goes when it is cut.

/// Loss is congestion only above this share.
const TOLERATED: f64 = 0.27;

/// Loss above this share is high for a link's own, if it lasts for twice as long as the mean remembers.
const SUSPECT: f64 = 0.15;
const SUSPECT_PACKETS: u32 = 2 * MEAN_PACKETS as u32;

/// How many more losses than the tolerated share make it unlikely to be chance.
const EVIDENCE: f64 = 7.0;

/// A longer run of losses is an outage, and counts as no more than this.
const LONGEST_RUN: u32 = 4;

/// After this many cuts in a row, loss that has not gone is the link's own.
const MOST_CUTS: u8 = 3;

/// No more than this is taken for the link's own loss. Past it the rate stays low, as most of it would be wasted.
const MOST_INCURABLE: f64 = 0.5;

/// How far above the link's own loss it must rise to count again.
const MARGIN: f64 = 0.15;

/// Over about how many packets the mean is taken.
const MEAN_PACKETS: f64 = 48.0;

#[derive(Default)]
pub(super) struct LossMeter {
    mean: f64,
    run: u32,
    /// For how many packets in a row the mean has been suspect.
    suspect_packets: u32,
    /// The losses beyond the tolerated share, since there last were none.
    excess: f64,
    cuts: u8,
    /// The loss that cuts have not cured.
    incurable: Option<f64>,
}

impl LossMeter {
    pub(super) fn add(&mut self, lost: bool) {
        self.run = if lost { self.run.saturating_add(1) } else { 0 };
        if self.run > LONGEST_RUN {
            return;
        }
        let sample = f64::from(u8::from(lost));
        self.mean += (sample - self.mean) / MEAN_PACKETS;
        let is_high = (SUSPECT..MOST_INCURABLE).contains(&self.mean);
        self.suspect_packets = if is_high { self.suspect_packets.saturating_add(1) } else { 0 };
        let tolerated = self.incurable.map_or(TOLERATED, |loss| TOLERATED.max(loss + MARGIN));
        self.excess = (self.excess + sample - tolerated).max(0.0);
        if self.mean < TOLERATED / 2.0 {
            (self.cuts, self.incurable) = (0, None);
        }
    }

    pub(super) fn mean(&self) -> f64 {
        self.mean
    }

    /// The share by which deliveries fall short of what the link's narrowest point could carry.
    pub(super) fn background(&self) -> f64 {
        self.incurable.unwrap_or_default()
    }

    pub(super) fn is_suspect(&self) -> bool {
        self.suspect_packets >= SUSPECT_PACKETS
    }

    pub(super) fn shows_congestion(&self) -> bool {
        self.excess > EVIDENCE
    }

    /// The rate has been cut for loss.
    pub(super) fn on_cut(&mut self) {
        self.excess = 0.0;
        self.cuts = self.cuts.saturating_add(1);
        if self.cuts >= MOST_CUTS {
            self.incurable = Some(self.mean.min(MOST_INCURABLE));
        }
    }
}
