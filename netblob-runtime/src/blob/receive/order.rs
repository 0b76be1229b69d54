//! Which reliable blobs have arrived, and the blobs that wait for an earlier one.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use crate::blob::frame::FIRST_NUMBER;
use crate::blob::limits::WINDOW;
use crate::error::Violation;

pub(super) struct Order<T> {
    /// One past the highest number seen.
    next: u64,
    /// Lower numbers that are not whole yet. They are all in the sender's window, which bounds them.
    missing: BTreeSet<u64>,
    /// Numbers that are whole, and wait for their turn.
    held: BTreeSet<u64>,
    /// What follows each undelivered number, in order of arrival, with its own number if it is reliable.
    waiting: BTreeMap<u64, Vec<(Option<u64>, T)>>,
}

impl<T> Order<T> {
    pub(super) fn new() -> Self {
        Self { next: FIRST_NUMBER, missing: BTreeSet::new(), held: BTreeSet::new(), waiting: BTreeMap::new() }
    }

    #[inline]
    pub(super) fn expected(&self) -> u64 {
        self.next
    }

    #[inline]
    pub(super) fn is_awaited(&self, number: u64) -> bool {
        number >= self.next || self.missing.contains(&number)
    }

    /// Notes that the sender has started every blob up to this one.
    pub(super) fn started(&mut self, number: u64) -> Result<(), Violation> {
        if number >= self.next {
            if number - self.next >= (WINDOW - self.missing.len()) as u64 {
                return Err(Violation::BrokenSequence);
            }
            self.missing.extend(self.next..=number);
            self.next = number + 1;
        }
        Ok(())
    }

    /// The usual case: nothing is lost, so nothing waits. Takes `count` reliable blobs that each follow the one before,
    /// if the first is the next one. The caller then delivers them.
    #[inline]
    pub(super) fn arrive_in_turn(
        &mut self,
        first: Option<NonZeroU64>,
        after: Option<NonZeroU64>,
        count: usize,
    ) -> bool {
        let is_clear = self.missing.is_empty() && self.held.is_empty() && self.waiting.is_empty();
        let is_in_turn = is_clear && first.map(NonZeroU64::get) == Some(self.next) && after < first;
        if is_in_turn {
            self.next += count as u64;
        }
        is_in_turn
    }

    /// Takes an [awaited](Self::is_awaited) number's whole blob, or an ordered one, and delivers all that now can be.
    pub(super) fn arrive(
        &mut self,
        number: Option<u64>,
        after: Option<u64>,
        blob: T,
        out: &mut Vec<T>,
    ) -> Result<(), Violation> {
        match number {
            Some(number) if number == self.next => self.next += 1,
            Some(number) => {
                self.started(number)?;
                self.missing.remove(&number);
            }
            None => {}
        }
        if let Some(after) = after.filter(|after| self.is_awaited(*after) || self.held.contains(after)) {
            self.held.extend(number);
            self.waiting.entry(after).or_default().push((number, blob));
            return Ok(());
        }
        out.push(blob);
        let mut delivered = number;
        while let Some(followers) = delivered.take().and_then(|number| self.waiting.remove(&number)) {
            for (number, blob) in followers {
                out.push(blob);
                // A queue is a chain: only one reliable blob can follow another.
                if let Some(number) = number
                    && self.held.remove(&number)
                    && delivered.replace(number).is_some()
                {
                    return Err(Violation::BrokenSequence);
                }
            }
        }
        Ok(())
    }
}
