//! The limits on blobs in one direction, which both ends derive from the same settings.

use crate::config::{Config, Side};

/// How many reliable blobs may be unacknowledged. A split blob counts once.
pub(super) const WINDOW: usize = 1024;

/// What a blob counts for beside its size: about the memory that its bookkeeping takes.
pub(super) const OVERHEAD: usize = 128;

/// Credit is returned in this many steps.
const CREDIT_STEPS: u64 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(super) from: Side,
    pub(super) max_blob: usize,
    /// The largest object, with its subobjects.
    pub(crate) max_snapshot: usize,
    /// The reliable bytes that a receiver holds at most: in assembly, awaiting their turn, or not yet polled.
    /// It holds as much again of other blobs.
    pub(super) credit: usize,
}

impl Limits {
    pub(crate) fn new(config: &Config, from: Side) -> Self {
        let max_blob = config.max_blob_from(from);
        let max_snapshot = max_blob.max(128 * 1024);
        Self { from, max_blob, max_snapshot, credit: 2 * max_snapshot }
    }

    /// What undelivered snapshots may pile up to before their client counts as having fallen behind for good.
    pub(crate) fn snapshot_backlog(&self) -> usize {
        self.credit.saturating_mul(3).max(8 << 20)
    }

    /// How much a peer may make us parse between two ticks, with blobs counted as they are for the credit. An honest
    /// peer cannot have more than twice the credit on its way at once.
    pub(crate) fn inbound_per_tick(&self) -> usize {
        self.credit.saturating_mul(8)
    }

    pub(super) fn credit_step(&self) -> u64 {
        self.credit as u64 / CREDIT_STEPS
    }
}
