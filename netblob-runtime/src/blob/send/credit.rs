//! How many more bytes of reliable blobs the peer will hold.

use crate::blob::frame::CREDIT_BITS;
use crate::blob::limits::Limits;

/// A blob over this size leaves a quarter of the credit, so that downloads never hold up the rest.
const LARGE: usize = 4096;

pub(super) struct Credit {
    granted: u64,
    step: u64,
    /// The cost of all reliable blobs ever started, and the steps of it that the peer has given back.
    spent: u64,
    steps_returned: u64,
    /// The newest packet that told of those.
    newest_packet: Option<u64>,
}

impl Credit {
    pub(super) fn new(limits: &Limits) -> Self {
        let (granted, step) = (limits.credit as u64, limits.credit_step());
        Self { granted, step, spent: 0, steps_returned: 0, newest_packet: None }
    }

    /// The credit that a blob of this size may use.
    #[inline]
    pub(super) fn left_for(&self, size: usize) -> u64 {
        let granted = if size > LARGE { self.granted - self.granted / 4 } else { self.granted };
        (self.steps_returned * self.step + granted).saturating_sub(self.spent)
    }

    #[inline]
    pub(super) fn spend(&mut self, cost: u64) {
        self.spent += cost;
    }

    /// Takes the low bits of the number of steps that the peer has given back.
    pub(super) fn on_returned(&mut self, packet: u64, low: u64) {
        // A newer packet is at most the whole credit ahead, which the low bits cover.
        if Some(packet) > self.newest_packet {
            self.newest_packet = Some(packet);
            let advance = low.wrapping_sub(self.steps_returned) & ((1 << CREDIT_BITS) - 1);
            self.steps_returned = (self.steps_returned + advance).min(self.spent / self.step);
        }
    }
}
