//! Which acknowledgements advance a replica's baseline.
//!
//! A body is encoded once for each baseline in use, and round trips that differ give a dozen. Where many connections watch
//! the same roots, a root that is being updated all the time keeps its baseline until every fourth tick is acknowledged.
//! That leaves a few, for slightly larger differences.
//!
//! Only an update with a later one on its way is passed over, so the newest always counts. And a client acknowledges an
//! update that it did not store because it had a later one. So once a packet is passed over, no earlier one may be left
//! standing as a baseline.

use crate::connection::Outcome;
use crate::replication::published::Published;
use crate::tick::Tick;

const SHARED_EVERY: u64 = 4;

/// A baseline that lags this far advances whatever the tick, as the shared ones may never be acknowledged on their own.
const LONGEST_LAG: u64 = 2 * SHARED_EVERY;

/// The baselines that stay as they are when a packet is acknowledged, if a later update is on its way.
pub(super) type Kept = std::ops::Range<Tick>;

#[derive(Default)]
pub(super) struct Baselines {
    /// The newest packet acknowledged, and the same before the acknowledgements that are being taken in.
    newest: u64,
    newest_before: u64,
    /// The newest packet that may have been passed over.
    passed_over: u64,
    /// The oldest tick that these acknowledgements have brought in order.
    first_tick: Option<Tick>,
}

impl Baselines {
    /// Due before the packets that were acknowledged together are taken in, oldest first.
    #[inline]
    pub(super) fn begin(&mut self, newest: Outcome, world: &Published) {
        (self.newest_before, self.newest) = (self.newest, self.newest.max(newest.sequence));
        self.first_tick = None;
        if world.is_crowded && !newest.clock.tick.0.is_multiple_of(SHARED_EVERY) {
            self.passed_over = self.newest;
        }
    }

    /// Whether a packet arrived after a later one that was passed over.
    #[inline]
    pub(super) fn is_overtaken(&self, sequence: u64) -> bool {
        sequence <= self.passed_over && sequence < self.newest_before
    }

    /// For a packet of `tick` that was not overtaken. A baseline that these acknowledgements have set is never kept.
    #[inline]
    pub(super) fn kept(&mut self, sequence: u64, tick: Tick, world: &Published) -> Option<Kept> {
        let safely_in_history = world.clock.tick - world.store.history().ticks() / 2;
        (sequence <= self.passed_over)
            .then(|| (tick - (LONGEST_LAG - 1)).max(safely_in_history)..*self.first_tick.get_or_insert(tick))
    }
}
