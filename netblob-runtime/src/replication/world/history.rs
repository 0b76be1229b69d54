//! The values that fields had recently: one ring for all objects and all connections.
//!
//! A replaced value is appended with a link to the one that it had replaced, and expires a fixed number of ticks later.
//! So the memory follows the rate of change rather than the number of objects. And a hidden field's changes cannot
//! push a visible field's baseline out, which would show in the packets.
//!
//! A field that changes all the time also has links that skip several changes, so an old value is found in a few steps.

use std::collections::VecDeque;

use netblob_core::internal::{Place, Shared, State};
use prefetch_index::prefetch_index;

use crate::tick::Tick;

/// A skip link leads to the first change within a block of this many ticks.
const BLOCK_TICKS: u64 = 8;

/// The words of an entry before its value.
const HEAD_WORDS: usize = 2;

/// Of the processor's cache.
const WORDS_PER_LINE: usize = 8;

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

/// When a root's changes are published.
#[derive(Clone, Copy)]
pub(crate) struct Rhythm {
    /// The ticks from one of its turns to the next.
    pub(crate) period: u16,
    /// Blocks end at the ticks that a short budget prefers, as those become baselines.
    pub(crate) phase: u8,
}

impl Rhythm {
    #[inline]
    fn block_of(self, tick: Tick) -> u64 {
        (tick.0 + u64::from(self.phase)).div_ceil(BLOCK_TICKS)
    }
}

/// The way from a touch to an earlier one: how many ticks, and how many words of the ring. With no words it leads to a
/// touch without an entry.
#[derive(Clone, Copy, Default)]
struct Link {
    ticks: u32,
    words: u32,
}

impl Link {
    #[inline]
    fn between(touch: Touch, earlier: Touch) -> Self {
        let words = if earlier.previous == 0 { 0 } else { touch.previous - earlier.previous };
        Self {
            ticks: u32::try_from(touch.tick - earlier.tick).unwrap_or(u32::MAX),
            words: words.try_into().unwrap_or(0),
        }
    }

    #[inline]
    fn follow(self, touch: Touch) -> Touch {
        let previous = if self.words == 0 { 0 } else { touch.previous - u64::from(self.words) };
        Touch { tick: Tick(touch.tick.0 - u64::from(self.ticks)), previous }
    }
}

/// What the ring has of a touch, beside the value that it replaced.
#[derive(Clone, Copy)]
struct Head {
    before: Link,
    /// To the first touch in the block of the one before, if the field has not rested since. It spans few ticks.
    skip: Link,
    /// The ticks since the touch that ended the field's last rest, or the greatest number if there is none in reach.
    since_rest: u16,
}

impl Head {
    #[inline]
    fn to_words(self) -> [u64; HEAD_WORDS] {
        let Self { before, skip, since_rest } = self;
        let skip = if skip.ticks > u16::MAX.into() { Link::default() } else { skip };
        [
            u64::from(before.ticks) << 32 | u64::from(before.words),
            u64::from(since_rest) << 48 | u64::from(skip.ticks) << 32 | u64::from(skip.words),
        ]
    }

    #[inline]
    fn from_words([first, second]: [u64; HEAD_WORDS]) -> Self {
        Self {
            before: Link { ticks: (first >> 32) as u32, words: first as u32 },
            skip: Link { ticks: ((second >> 32) as u16).into(), words: second as u32 },
            since_rest: (second >> 48) as u16,
        }
    }
}

pub(crate) struct History {
    /// Entries of a [`Head`], and then the value's words or its position in `cells`.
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
    pub(crate) fn replace(&mut self, touch: &mut Touch, place: &Place, state: &State, tick: Tick, rhythm: Rhythm) {
        let (position, cell) = self.ends();
        let old = std::mem::replace(touch, Touch { tick, previous: position });
        let head = self.new_head(*touch, old, rhythm);
        head.to_words().into_iter().for_each(|word| self.words.push_back(word));
        match place {
            Place::Words(range) => state.words[range.clone()].iter().for_each(|&word| self.words.push_back(word)),
            Place::Shared(index) => {
                self.words.push_back(cell);
                self.cells.push_back(state.shared[*index].clone());
            }
        }
    }

    #[inline]
    fn new_head(&self, touch: Touch, old: Touch, rhythm: Rhythm) -> Head {
        let before = Link::between(touch, old);
        if before.ticks > rhythm.period.into() {
            return Head { before, skip: Link::default(), since_rest: 0 };
        }
        let Some(old_head) = self.head(old) else {
            return Head { before, skip: Link::default(), since_rest: u16::MAX };
        };
        let skipped_to = old_head.skip.follow(old);
        let is_same_block = skipped_to.previous != 0 && rhythm.block_of(skipped_to.tick) == rhythm.block_of(old.tick);
        let skip = if is_same_block { Link::between(touch, skipped_to) } else { before };
        Head { before, skip, since_rest: old_head.since_rest.saturating_add(before.ticks as u16) }
    }

    /// `None` if the touch replaced no value, or that has expired.
    #[inline]
    fn head(&self, touch: Touch) -> Option<Head> {
        let at = touch.previous.checked_sub(self.fronts.0)? as usize;
        Some(Head::from_words([self.words[at], self.words[at + 1]]))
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
        Some(self.head(touch)?.before.follow(touch))
    }

    /// The tick of the newest touch, up to this one, that came more than a period after the one before it. It may be
    /// older than the history.
    #[inline]
    pub(crate) fn end_of_last_rest(&self, touch: Touch) -> Option<Tick> {
        let since_rest = self.head(touch)?.since_rest;
        (since_rest < u16::MAX).then(|| touch.tick - u64::from(since_rest))
    }

    /// Fields that change together have their entries side by side, and are rewound one after the other. This has the
    /// processor wait for all of them at once.
    #[inline]
    fn prefetch_later_fields(&self, touch: Touch) {
        let (at, (front, back)) = (touch.previous.wrapping_sub(self.fronts.0) as usize, self.words.as_slices());
        let (words, at) = if at < front.len() { (front, at) } else { (back, at - front.len()) };
        prefetch_index(words, at.wrapping_add(WORDS_PER_LINE));
        prefetch_index(words, at.wrapping_add(2 * WORDS_PER_LINE));
    }

    /// Sets a field that was touched after `tick` back to what it was then, unless that has expired.
    #[inline]
    pub(crate) fn rewind(&self, mut touch: Touch, tick: Tick, place: &Place, state: &mut State) -> Option<()> {
        loop {
            self.prefetch_later_fields(touch);
            let Head { before, skip, .. } = self.head(touch)?;
            // The value that is wanted is the one which the first touch after `tick` replaced.
            let is_short_of_it = |link: Link| u64::from(link.ticks) < touch.tick - tick;
            if !is_short_of_it(before) {
                break;
            }
            touch = if skip.words != 0 && is_short_of_it(skip) { skip } else { before }.follow(touch);
        }
        let value = (touch.previous - self.fronts.0) as usize + HEAD_WORDS;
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
