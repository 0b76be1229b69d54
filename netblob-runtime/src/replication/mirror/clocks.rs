//! The server's clock in each recent packet, from which a short clock is restored.

use std::collections::VecDeque;

use crate::connection::WINDOW;
use crate::tick::Clock;

#[derive(Default)]
pub(super) struct PacketClocks {
    /// The packets in which the clock had moved on, by sequence number.
    clocks: VecDeque<(u64, Clock)>,
}

impl PacketClocks {
    #[inline]
    fn index_of(&self, sequence: u64) -> usize {
        match self.clocks.back() {
            Some(&(newest, _)) if newest < sequence => self.clocks.len(),
            _ => self.clocks.partition_point(|&(other, _)| other < sequence),
        }
    }

    /// The clock of the nearest earlier packet that was accepted.
    #[inline]
    pub(super) fn before(&self, sequence: u64) -> Option<Clock> {
        Some(self.clocks[self.index_of(sequence).checked_sub(1)?].1)
    }

    #[inline]
    pub(super) fn add(&mut self, sequence: u64, clock: Clock) {
        if self.before(sequence) != Some(clock) {
            self.clocks.insert(self.index_of(sequence), (sequence, clock));
        }
        while self.clocks.get(1).is_some_and(|&(next, _)| next + WINDOW < sequence) {
            self.clocks.pop_front();
        }
    }
}
