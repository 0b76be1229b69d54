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
    waiting: VecDeque<Waiting>,
}

/// A claim, and the packets that it still lacks.
struct Waiting {
    tick: Tick,
    missing: [u64; MOST_MISSING],
    len: usize,
}

impl Waiting {
    /// `None` if it lacks too many.
    fn new(tick: Tick, missing: impl Iterator<Item = u64>) -> Option<Self> {
        let mut waiting = Self { tick, missing: [0; _], len: 0 };
        for sequence in missing {
            *waiting.missing.get_mut(waiting.len)? = sequence;
            waiting.len += 1;
        }
        Some(waiting)
    }

    fn on_packet(&mut self, sequence: u64) {
        if let Some(at) = self.missing[..self.len].iter().position(|&other| other == sequence) {
            self.len -= 1;
            self.missing.swap(at, self.len);
        }
    }
}

impl Claims {
    /// Takes in an accepted packet, and returns the newest claim that has come true through it.
    pub(super) fn on_packet(&mut self, sequence: u64, claim: Option<&Claim>) -> Option<Tick> {
        let place = |sequence| (sequence % WINDOW) as usize;
        if self.accepted.is_empty() {
            self.accepted.resize(WINDOW as usize, 0);
            self.waiting.reserve(MOST_WAITING + 1);
        }
        self.accepted[place(sequence)] = sequence;
        self.waiting.iter_mut().for_each(|waiting| waiting.on_packet(sequence));
        if let Some(Claim { tick, needed }) = claim {
            let needed = needed.iter().map(|distance| sequence.saturating_sub(*distance));
            self.waiting.extend(Waiting::new(*tick, needed.filter(|&other| self.accepted[place(other)] != other)));
        }
        let known = self.waiting.iter().filter(|waiting| waiting.len == 0).map(|waiting| waiting.tick).max();
        self.waiting.retain(|waiting| Some(waiting.tick) > known);
        if self.waiting.len() > MOST_WAITING {
            self.waiting.pop_front();
        }
        known
    }
}
