//! The blobs of one queue that keep their order, from the oldest that is not settled, and when each is sent again.
//!
//! A reliable blob stays in its line until its packet is acknowledged. When the connection gives that packet up for lost,
//! what it carried is noted here, and is sent again ahead of anything new in this queue, unless a late acknowledgement
//! comes first.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::ops::Range;

use super::entry::{Entry, Stage};

/// A place in a line. It is passed once every blob up to it has been delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(u64);

impl Position {
    #[inline]
    pub(super) fn plus(self, count: usize) -> Self {
        Self(self.0 + count as u64)
    }
}

/// Reliable data that a packet carried.
#[derive(Clone)]
pub(super) enum Carried {
    Whole(Range<Position>),
    Part(Position, Range<usize>),
}

#[derive(Default)]
pub(super) struct Line {
    entries: VecDeque<Entry>,
    /// The position of the first entry.
    front: Position,
    /// The position of the first entry that has not been sent in full.
    cursor: Position,
    /// Entries before this position have seen a tick, or an urgent blob.
    released: Position,
    last_number: Option<NonZeroU64>,
    lost: VecDeque<Carried>,
}

impl Line {
    /// Prepares an empty line for another queue.
    pub(super) fn restart_at(&mut self, start: Position) {
        (self.front, self.cursor, self.released) = (start, start, start);
        self.last_number = None;
        self.lost.clear();
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub(super) fn cursor(&self) -> Position {
        self.cursor
    }

    #[inline]
    pub(super) fn end(&self) -> Position {
        self.front.plus(self.entries.len())
    }

    pub(super) fn has_passed(&self, position: Position) -> bool {
        self.front > position
    }

    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        // Most objects' queues hold one blob at a time, and there can be many of them.
        if self.entries.capacity() < 2 {
            self.entries.reserve_exact(1);
        }
        self.entries.push_back(entry);
    }

    #[inline]
    pub(super) fn extend(&mut self, entries: impl Iterator<Item = Entry>) {
        self.entries.extend(entries);
    }

    #[inline]
    pub(super) fn release(&mut self) {
        self.released = self.end();
    }

    pub(super) fn release_through(&mut self, position: Position) {
        self.released = self.released.max(position.plus(1));
    }

    #[inline]
    pub(super) fn get_mut(&mut self, position: Position) -> Option<&mut Entry> {
        self.entries.get_mut(usize::try_from(position.0.checked_sub(self.front.0)?).ok()?)
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (Position, &Entry)> {
        self.entries.iter().enumerate().map(|(at, entry)| (self.front.plus(at), entry))
    }

    /// The entries at those of `positions` that the line still has.
    #[inline]
    fn range_mut(&mut self, positions: Range<Position>) -> impl Iterator<Item = &mut Entry> {
        let offset = |at: Position| (at.clamp(self.front, self.end()).0 - self.front.0) as usize;
        let range = offset(positions.start)..offset(positions.end);
        self.entries.range_mut(range)
    }

    /// Up to `count` released entries, from the next to be sent on.
    #[inline]
    pub(super) fn unsent_mut(&mut self, count: usize) -> impl Iterator<Item = &mut Entry> {
        self.range_mut(self.cursor..self.released.min(self.cursor.plus(count)).max(self.cursor))
    }

    /// The next entry to send for the first time.
    #[inline]
    pub(super) fn next(&mut self) -> Option<&mut Entry> {
        (self.cursor < self.released).then(|| &mut self.entries[(self.cursor.0 - self.front.0) as usize])
    }

    /// Moves past entries that have been sent in full, and past gates that needed no snapshot.
    #[inline]
    pub(super) fn advance(&mut self, count: usize) {
        self.cursor = self.cursor.plus(count);
        while self.get_mut(self.cursor).is_some_and(|entry| entry.stage == Stage::Settled) {
            self.cursor = self.cursor.plus(1);
        }
    }

    /// The reliable blob that the next entry must follow. If all before it are acknowledged, all were delivered.
    #[inline]
    pub(super) fn predecessor(&self) -> Option<NonZeroU64> {
        self.last_number.filter(|_| self.front < self.cursor)
    }

    #[inline]
    pub(super) fn on_numbered(&mut self, number: Option<NonZeroU64>) {
        self.last_number = number;
    }

    pub(super) fn oldest_number(&self) -> Option<NonZeroU64> {
        self.entries.front().filter(|entry| entry.stage == Stage::Started)?.head.number
    }

    /// Returns how many blobs this completes.
    #[inline]
    pub(super) fn on_delivered(&mut self, carried: &Carried) -> usize {
        match carried {
            Carried::Whole(positions) => {
                let started = self.range_mut(positions.clone()).filter(|entry| entry.stage == Stage::Started);
                started.map(|entry| entry.stage = Stage::Settled).count()
            }
            Carried::Part(position, blocks) => {
                let Some(entry) = self.get_mut(*position).filter(|entry| entry.stage == Stage::Started) else {
                    return 0;
                };
                let is_complete = entry.split.as_mut().is_some_and(|split| split.on_acknowledged(blocks.clone()));
                if is_complete {
                    entry.stage = Stage::Settled;
                }
                is_complete.into()
            }
        }
    }

    /// Says whether there is anything to send again.
    pub(super) fn on_lost(&mut self, carried: &Carried) -> bool {
        self.lost.push_back(carried.clone());
        self.next_lost().is_some()
    }

    /// The next blob to send again, and its missing blocks if it is split.
    #[inline]
    pub(super) fn next_lost(&mut self) -> Option<(Position, Option<Range<usize>>)> {
        loop {
            let (position, blocks) = match self.lost.front()? {
                Carried::Whole(positions) => (positions.start, None),
                Carried::Part(position, blocks) => (*position, Some(blocks.clone())),
            };
            let entry = self.get_mut(position).filter(|entry| entry.stage == Stage::Started);
            match (entry, blocks.clone()) {
                (Some(_), None) => return Some((position, None)),
                (Some(Entry { split: Some(split), .. }), Some(blocks)) if split.missing(blocks.clone()).is_some() => {
                    return Some((position, split.missing(blocks)));
                }
                _ => self.on_resent(blocks),
            }
        }
    }

    /// What [`Line::next_lost`] gave has been sent again: all of a whole blob, or these blocks of a split one.
    pub(super) fn on_resent(&mut self, resent: Option<Range<usize>>) {
        self.lost.pop_front_if(|carried| match carried {
            Carried::Whole(positions) => {
                positions.start = positions.start.plus(1);
                positions.is_empty()
            }
            Carried::Part(_, blocks) => {
                blocks.start = resent.map_or(blocks.end, |resent| resent.end);
                blocks.start == blocks.end
            }
        });
    }

    /// Frees the settled entries at the front, each of which is shown to `count`. Says whether there were any.
    #[inline]
    pub(super) fn drop_settled(&mut self, mut count: impl FnMut(&Entry)) -> bool {
        let mut settled = 0;
        for entry in &self.entries {
            if entry.stage != Stage::Settled {
                break;
            }
            count(entry);
            settled += 1;
        }
        self.entries.drain(..settled);
        self.front = self.front.plus(settled);
        settled > 0
    }
}
