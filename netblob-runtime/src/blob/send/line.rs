//! The blobs of one queue that keep their order, from the oldest that is not settled, and when each is sent again.
//!
//! A reliable blob stays in its line until its packet is acknowledged. When the connection gives that packet up for lost,
//! what it carried is noted here, and is sent again ahead of anything new in this queue, unless a late acknowledgement
//! comes first.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::ops::Range;

use super::carried::{Batched, Carried};
use super::entry::{Entry, Stage};
use super::shared_batch::Share;
use super::usage::Usage;
use crate::tick::Tick;

/// A place in a line. It is passed once every blob up to it has been delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(u64);

impl Position {
    #[inline]
    pub(super) fn plus(self, count: usize) -> Self {
        Self(self.0 + count as u64)
    }
}

/// What a line has to send again next.
pub(crate) enum Lost {
    /// A blob, and its missing blocks if it is split.
    Blob(Position, Option<Range<usize>>),
    Batched(Batched),
}

#[derive(Default)]
pub(super) struct Line {
    entries: VecDeque<Entry>,
    /// One for each entry that stands for a batch, in order.
    shares: VecDeque<(Position, Share)>,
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

    pub(super) fn push_share(&mut self, share: Share, tick: Tick) {
        self.shares.push_back((self.end(), share));
        self.push(Entry::batch(tick));
    }

    /// The entry at this position and its share, if it stands for a batch.
    #[inline]
    pub(super) fn share_mut(&mut self, position: Position) -> Option<(&mut Entry, &mut Share)> {
        let at = self.shares.binary_search_by_key(&position, |&(position, _)| position).ok()?;
        Some((&mut self.entries[(position.0 - self.front.0) as usize], &mut self.shares[at].1))
    }

    /// Whether the first entry stands for a batch of which some blobs are in flight.
    #[inline]
    fn starts_with_batch_in_flight(&self) -> bool {
        self.shares.front().is_some_and(|(position, share)| *position == self.front && share.is_in_flight())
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
        self.last_number.filter(|_| self.front < self.cursor || self.starts_with_batch_in_flight())
    }

    #[inline]
    pub(super) fn on_numbered(&mut self, number: Option<NonZeroU64>) {
        self.last_number = number;
    }

    pub(super) fn oldest_number(&self) -> Option<NonZeroU64> {
        self.entries
            .front()
            .filter(|entry| entry.stage == Stage::Started || self.starts_with_batch_in_flight())?
            .head
            .number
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
            Carried::Batched(batched) => {
                self.share_mut(batched.position()).map_or(0, |(_, share)| share.on_acknowledged(batched.blobs()))
            }
        }
    }

    /// Says whether there is anything to send again.
    pub(super) fn on_lost(&mut self, carried: &Carried) -> bool {
        self.lost.push_back(carried.clone());
        self.next_lost().is_some()
    }

    /// What is to be sent again next. What has been acknowledged since it was lost is passed over.
    #[inline]
    pub(super) fn next_lost(&mut self) -> Option<Lost> {
        loop {
            let carried = self.lost.front()?.clone();
            match self.missing(carried) {
                None => self.on_resent(None),
                lost => return lost,
            }
        }
    }

    /// The first of what was carried that is unacknowledged. Of whole blobs, only the first is looked at.
    fn missing(&mut self, carried: Carried) -> Option<Lost> {
        let is_started = |entry: &&mut Entry| entry.stage == Stage::Started;
        match carried {
            Carried::Whole(positions) => {
                self.get_mut(positions.start).filter(is_started).map(|_| Lost::Blob(positions.start, None))
            }
            Carried::Part(position, blocks) => {
                let split = self.get_mut(position).filter(is_started)?.split.as_ref()?;
                Some(Lost::Blob(position, Some(split.missing(blocks)?)))
            }
            Carried::Batched(batched) => {
                let (_, share) = self.share_mut(batched.position())?;
                Some(Lost::Batched(batched.narrowed(share.missing(batched.blobs())?)))
            }
        }
    }

    /// What [`Line::next_lost`] gave has been sent again: all of it, or these of its blocks or batched blobs.
    pub(super) fn on_resent(&mut self, resent: Option<Range<usize>>) {
        let rest = |all: Range<usize>| resent.map_or(all.end, |resent| resent.end)..all.end;
        self.lost.pop_front_if(|carried| match carried {
            Carried::Whole(positions) => {
                positions.start = positions.start.plus(1);
                positions.is_empty()
            }
            Carried::Part(_, blocks) => {
                *blocks = rest(blocks.clone());
                blocks.start == blocks.end
            }
            Carried::Batched(batched) => {
                *batched = batched.narrowed(rest(batched.blobs()));
                batched.blobs().is_empty()
            }
        });
    }

    /// Frees the settled blobs at the front, and takes them off the books. Says whether any entry has gone.
    #[inline]
    pub(super) fn drop_settled(&mut self, usage: &mut Usage) -> bool {
        let mut settled = 0;
        for entry in &self.entries {
            match entry.stage {
                Stage::Settled => usage.remove(entry),
                Stage::Batch if self.shares.pop_front_if(|(_, share)| share.free_acknowledged(usage)).is_some() => {}
                _ => break,
            }
            settled += 1;
        }
        self.entries.drain(..settled);
        self.front = self.front.plus(settled);
        settled > 0
    }
}
