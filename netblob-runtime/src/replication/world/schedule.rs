//! The objects that are worth comparing, by the tick in which it is their turn.

use std::collections::{BTreeMap, BTreeSet};

use crate::replication::handle::UpdateRate;

/// Roots that are awake and that some client holds.
#[derive(Default)]
pub(in crate::replication) struct Schedule {
    /// By period: each root's slot modulo the period, and its slot.
    by_period: BTreeMap<u16, BTreeSet<(u16, u32)>>,
    /// Roots that are due whether or not it is their turn, as nobody held them and their shadows may be stale.
    pub(in crate::replication) stale: Vec<u32>,
}

impl Schedule {
    pub(in crate::replication) fn set(&mut self, root: u32, rate: UpdateRate, listed: bool) {
        let entry = ((root % u32::from(rate.0)) as u16, root);
        let roots = self.by_period.entry(rate.0).or_default();
        if listed {
            roots.insert(entry)
        } else {
            roots.remove(&entry)
        };
    }

    /// The listed roots for which `Shadow::has_turn` holds.
    pub(in crate::replication) fn turns(&self, tick: u64) -> impl Iterator<Item = u32> {
        self.by_period.iter().flat_map(move |(&period, roots)| {
            let phase = (period - (tick % u64::from(period)) as u16) % period;
            roots.range((phase, 0)..=(phase, u32::MAX)).map(|&(_, root)| root)
        })
    }
}
