//! A queue of rows of equal width in one allocation, which is used again and again.

use prefetch_index::prefetch_index;

/// Rows are indexed from the oldest.
#[derive(Default)]
pub(super) struct Ring<T> {
    items: Vec<T>,
    width: usize,
    capacity: usize,
    first: usize,
    len: usize,
}

impl<T: Default> Ring<T> {
    pub(super) fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.len == self.capacity
    }

    #[inline(always)]
    fn place(&self, index: usize) -> usize {
        let place = self.first + index;
        place.checked_sub(self.capacity).unwrap_or(place)
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &[T] {
        &self.items[self.place(index) * self.width..][..self.width]
    }

    /// Asks for a row, which may be the next to be added, and for the start of the one after it.
    #[inline(always)]
    pub(super) fn prefetch(&self, index: usize) {
        let start = self.place(index) * self.width;
        prefetch_index(&self.items, start);
        prefetch_index(&self.items, start + self.width / 2);
        prefetch_index(&self.items, start + self.width);
    }

    /// Adds a row, with whatever its place holds.
    #[inline(always)]
    pub(super) fn push(&mut self) -> &mut [T] {
        if self.is_full() {
            self.reserve(self.len + self.len / 2 + 2);
        }
        let place = self.place(self.len);
        self.len += 1;
        &mut self.items[place * self.width..][..self.width]
    }

    /// Takes the oldest row away, and lends what it held.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> &mut [T] {
        let next = self.place(1);
        let place = std::mem::replace(&mut self.first, next);
        self.len -= 1;
        &mut self.items[place * self.width..][..self.width]
    }

    /// Makes room for this many rows in all.
    #[cold]
    pub(super) fn reserve(&mut self, rows: usize) {
        if rows > self.capacity {
            self.items.rotate_left(std::mem::take(&mut self.first) * self.width);
            self.items.reserve_exact((rows - self.capacity) * self.width);
            self.items.resize_with(rows * self.width, T::default);
            self.capacity = rows;
        }
    }
}
