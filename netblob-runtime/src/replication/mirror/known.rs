//! The newest tick up to which the client is sure to have every change of its objects.

use std::collections::VecDeque;

use crate::connection::WINDOW;
use crate::replication::format::claim::Claim;
use crate::tick::Tick;

/// How many claims wait for late packets, and for how many each. Any other is dropped, and the next tick has a new one.
const MOST_WAITING: usize = 32;
const MOST_MISSING: usize = 16;

#[derive(Default)]
pub(super) struct Claims {
    /// The accepted packets' numbers, each at its place modulo the window.
    accepted: Vec<u64>,
    /// Claims, and the packets that they still lack.
    waiting: VecDeque<(Tick, Vec<u64>)>,
}

impl Claims {
    /// Takes in an accepted packet, and returns the newest claim that has come true through it.
    pub(super) fn on_packet(&mut self, sequence: u64, claim: Option<&Claim>) -> Option<Tick> {
        let place = |sequence| (sequence % WINDOW) as usize;
        self.accepted.resize(WINDOW as usize, 0);
        self.accepted[place(sequence)] = sequence;
        let mut known = None;
        for (tick, missing) in &mut self.waiting {
            missing.retain(|&other| other != sequence);
            known = known.max(missing.is_empty().then_some(*tick));
        }
        if let Some(Claim { tick, needed }) = claim {
            let needed = needed.iter().map(|distance| sequence.saturating_sub(*distance));
            let missing = needed.filter(|&other| self.accepted[place(other)] != other);
            let missing: Vec<_> = missing.take(MOST_MISSING + 1).collect();
            match missing.len() {
                0 => known = known.max(Some(*tick)),
                1..=MOST_MISSING => self.waiting.push_back((*tick, missing)),
                _ => {}
            }
        }
        self.waiting.retain(|&(tick, _)| Some(tick) > known);
        if self.waiting.len() > MOST_WAITING {
            self.waiting.pop_front();
        }
        known
    }
}
