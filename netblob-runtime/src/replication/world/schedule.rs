//! The objects that are worth comparing, by the tick in which it is their turn.

use std::collections::{BTreeMap, BTreeSet};

use crate::replication::handle::UpdateRate;
use crate::replication::ids::Slot;
use crate::tick::Tick;

/// Roots that are awake and that some client holds.
#[derive(Default)]
pub(crate) struct Schedule {
    /// By period: each root's slot modulo the period, and its slot.
    by_period: BTreeMap<u16, BTreeSet<(u16, Slot)>>,
    /// Roots that are due whether or not it is their turn: nobody held them, so their shadows may be stale, or an
    /// attachment is to follow their state.
    out_of_turn: Vec<Slot>,
}

impl Schedule {
    pub(crate) fn set(&mut self, root: Slot, rate: UpdateRate, listed: bool) {
        let entry = ((root.index() % usize::from(rate.0)) as u16, root);
        let roots = self.by_period.entry(rate.0).or_default();
        if listed {
            roots.insert(entry)
        } else {
            roots.remove(&entry)
        };
    }

    pub(crate) fn add_out_of_turn(&mut self, root: Slot) {
        self.out_of_turn.push(root);
    }

    pub(crate) fn dedup_out_of_turn(&mut self) {
        self.out_of_turn.sort_unstable();
        self.out_of_turn.dedup();
    }

    pub(crate) fn out_of_turn(&self) -> impl Iterator<Item = Slot> {
        self.out_of_turn.iter().copied()
    }

    pub(crate) fn end_tick(&mut self) {
        self.out_of_turn.clear();
    }

    /// The listed roots for which `Shadow::has_turn` holds.
    pub(crate) fn turns(&self, tick: Tick) -> impl Iterator<Item = Slot> {
        self.by_period.iter().flat_map(move |(&period, roots)| {
            let phase = (period - (tick.0 % u64::from(period)) as u16) % period;
            roots.range((phase, Slot::new(0))..=(phase, Slot::new(usize::MAX))).map(|&(_, root)| root)
        })
    }
}
