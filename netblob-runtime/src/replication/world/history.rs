//! The values that fields had recently: one ring for all objects and all connections.
//!
//! A replaced value is appended with a link to the one that it had replaced, and expires a fixed number of ticks later.
//! So the memory follows the rate of change rather than the number of objects. And a hidden field's changes cannot
//! push a visible field's baseline out, which would show in the packets.

use std::collections::VecDeque;

use netblob_core::internal::{Place, Shared, State};

use crate::tick::Tick;

/// When a field got its value, and where the value before it is.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub(crate) tick: Tick,
    previous: u64,
}

impl Touch {
    pub(crate) fn first(tick: Tick) -> Self {
        Self { tick, previous: 0 }
    }
}

pub(crate) struct History {
    /// Entries of a tick, a link, and then the value's words or its position in `cells`.
    words: VecDeque<u64>,
    cells: VecDeque<Shared>,
    /// The positions of the fronts of the two rings, counted from the start. Position 0 of `words` is never used.
    fronts: (u64, u64),
    /// Where each tick's entries end.
    ticks: VecDeque<(u64, u64)>,
    len: usize,
}

impl History {
    pub(crate) fn new(ticks: u16) -> Self {
        Self {
            words: VecDeque::new(),
            cells: VecDeque::new(),
            fronts: (1, 0),
            ticks: VecDeque::new(),
            len: ticks.into(),
        }
    }

    /// For how many ticks a replaced value is kept.
    pub(crate) fn ticks(&self) -> u64 {
        self.len as u64
    }

    fn ends(&self) -> (u64, u64) {
        (self.fronts.0 + self.words.len() as u64, self.fronts.1 + self.cells.len() as u64)
    }

    /// Keeps the value that a field has in `state`, as it is about to be replaced at `tick`.
    #[inline]
    pub(crate) fn replace(&mut self, touch: &mut Touch, place: &Place, state: &State, tick: Tick) {
        let (position, cell) = self.ends();
        self.words.extend([touch.tick.0, touch.previous]);
        match place {
            Place::Words(range) => self.words.extend(&state.words[range.clone()]),
            Place::Shared(index) => {
                self.words.push_back(cell);
                self.cells.push_back(state.shared[*index].clone());
            }
        }
        *touch = Touch { tick, previous: position };
    }

    /// Closes a tick, and lets the oldest one's entries expire.
    pub(crate) fn end_tick(&mut self) {
        self.ticks.push_back(self.ends());
        if self.ticks.len() > self.len
            && let Some(fronts) = self.ticks.pop_front()
        {
            self.words.drain(..(fronts.0 - self.fronts.0) as usize);
            self.cells.drain(..(fronts.1 - self.fronts.1) as usize);
            self.fronts = fronts;
        }
    }

    /// The touch before this one, unless it has expired.
    #[inline]
    pub(crate) fn before(&self, touch: Touch) -> Option<Touch> {
        let at = touch.previous.checked_sub(self.fronts.0)? as usize;
        Some(Touch { tick: Tick(self.words[at]), previous: self.words[at + 1] })
    }

    /// Sets a field that was touched after `tick` back to what it was then, unless that has expired.
    #[inline]
    pub(crate) fn rewind(&self, mut touch: Touch, tick: Tick, place: &Place, state: &mut State) -> Option<()> {
        loop {
            let before = self.before(touch)?;
            if before.tick <= tick {
                break;
            }
            touch = before;
        }
        let value = (touch.previous - self.fronts.0) as usize + 2;
        match place {
            Place::Words(range) => {
                for (offset, word) in state.words[range.clone()].iter_mut().enumerate() {
                    *word = self.words[value + offset];
                }
            }
            Place::Shared(index) => {
                state.shared[*index] = self.cells[(self.words[value] - self.fronts.1) as usize].clone()
            }
        }
        Some(())
    }
}

#[inline]
pub(crate) fn differs(place: &Place, a: &State, b: &State) -> bool {
    match place {
        // Faster than a call to `memcmp` for the few words that a field has.
        Place::Words(range) => a.words[range.clone()].iter().zip(&b.words[range.clone()]).any(|(a, b)| a != b),
        Place::Shared(index) => a.shared[*index] != b.shared[*index],
    }
}

/// Copies a state into another's buffers.
#[inline]
pub(crate) fn copy(to: &mut State, from: &State) {
    to.words.clone_from(&from.words);
    to.shared.clone_from(&from.shared);
}
