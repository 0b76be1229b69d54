//! What each packet in flight carried, for the layer that put it there.

use std::collections::VecDeque;

/// What became of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Delivered,
    Lost,
    /// Delivered, after it was reported lost.
    Late,
}

impl Fate {
    pub(crate) fn delivered(self) -> bool {
        self != Self::Lost
    }
}

/// Items grouped by packet, in one ring, so that a warm connection allocates nothing per packet.
pub(crate) struct Journal<T> {
    items: VecDeque<T>,
    /// Sequence numbers, and where each packet's items end, counted from the first item ever.
    packets: VecDeque<(u64, u64)>,
    forgotten: u64,
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), packets: VecDeque::new(), forgotten: 0 }
    }
}

impl<T> Journal<T> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Adds an item to the packet being written.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        self.items.push_back(item);
    }

    #[inline]
    pub(crate) fn extend(&mut self, items: &[T])
    where
        T: Copy,
    {
        self.items.extend(items);
    }

    /// The newest item, if it belongs to the packet being written.
    #[inline]
    pub(crate) fn last_mut(&mut self) -> Option<&mut T> {
        if self.is_open() { self.items.back_mut() } else { None }
    }

    #[inline]
    pub(crate) fn checkpoint(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn rollback(&mut self, checkpoint: usize) {
        self.items.truncate(checkpoint);
    }

    /// The items of the packet being written.
    pub(crate) fn unsealed(&self) -> impl Iterator<Item = &T> {
        self.items.range((self.sealed_end() - self.forgotten) as usize..)
    }

    fn is_open(&self) -> bool {
        self.end() > self.sealed_end()
    }

    fn sealed_end(&self) -> u64 {
        self.packets.back().map_or(self.forgotten, |&(_, end)| end)
    }

    fn end(&self) -> u64 {
        self.forgotten + self.items.len() as u64
    }

    /// Files the items pushed since the last call under a packet.
    pub(crate) fn seal(&mut self, sequence: u64) {
        if self.is_open() {
            self.packets.push_back((sequence, self.end()));
        }
    }

    pub(crate) fn items(&self, sequence: u64) -> impl Iterator<Item = &T> {
        self.slices(sequence).into_iter().flatten()
    }

    /// A packet's items, before and after the ring's seam.
    pub(crate) fn slices(&self, sequence: u64) -> [&[T]; 2] {
        let Ok(at) = self.packets.binary_search_by_key(&sequence, |&(sequence, _)| sequence) else { return [&[], &[]] };
        let start = at.checked_sub(1).map_or(self.forgotten, |before| self.packets[before].1);
        let [start, end] = [start, self.packets[at].1].map(|position| (position - self.forgotten) as usize);
        let (front, back) = self.items.as_slices();
        let seam = front.len();
        [&front[start.min(seam)..end.min(seam)], &back[start.saturating_sub(seam)..end.saturating_sub(seam)]]
    }

    #[inline]
    pub(crate) fn forget_before(&mut self, oldest: u64) {
        while let Some((_, end)) = self.packets.pop_front_if(|(sequence, _)| *sequence < oldest) {
            self.items.drain(..(end - self.forgotten) as usize);
            self.forgotten = end;
        }
    }
}
