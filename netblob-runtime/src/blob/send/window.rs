//! The numbers of reliable blobs, and how many may be unacknowledged.

use std::num::NonZeroU64;

use crate::blob::frame::{FIRST_NUMBER, MAX_SPAN};
use crate::blob::limits::WINDOW;

pub(super) struct Window {
    next: NonZeroU64,
    /// At or below the oldest unacknowledged number.
    oldest: NonZeroU64,
    unacknowledged: usize,
}

impl Window {
    pub(super) fn new() -> Self {
        let first = const { NonZeroU64::new(FIRST_NUMBER).unwrap() };
        Self { next: first, oldest: first, unacknowledged: 0 }
    }

    #[inline]
    pub(super) fn next_number(&self) -> NonZeroU64 {
        self.next
    }

    /// How many more blobs may start.
    #[inline]
    pub(super) fn room(&self) -> usize {
        (WINDOW - self.unacknowledged).min((MAX_SPAN - self.span()) as usize)
    }

    #[inline]
    fn span(&self) -> u64 {
        self.next.get() - self.oldest.get()
    }

    #[inline]
    pub(super) fn on_started(&mut self, count: usize) {
        self.next = self.next.saturating_add(count as u64);
        self.unacknowledged += count;
    }

    #[inline]
    pub(super) fn on_acknowledged(&mut self, count: usize) {
        self.unacknowledged -= count;
    }

    /// Looks up the oldest unacknowledged number, which is costly, only when the span could soon hold up a blob.
    #[inline]
    pub(super) fn refresh(&mut self, find_oldest: impl FnOnce() -> Option<NonZeroU64>) {
        if self.span() > MAX_SPAN / 2 {
            self.oldest = find_oldest().unwrap_or(self.next);
        }
    }
}
