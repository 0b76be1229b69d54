//! A set of replicas, with one bit for each.

use crate::replication::ids::ReplicaId;

#[derive(Default)]
pub(super) struct ReplicaSet {
    words: Vec<u64>,
}

#[inline(always)]
fn place(id: ReplicaId) -> (usize, u64) {
    (id.index() / 64, 1 << (id.index() % 64))
}

impl ReplicaSet {
    pub(super) fn iter(&self) -> impl Iterator<Item = ReplicaId> {
        self.words.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| members(word, first))
    }

    pub(super) fn make_room(&mut self, replicas: usize) {
        self.words.resize(self.words.len().max(replicas.div_ceil(64)), 0);
    }

    /// For a replica that it has room for.
    #[inline(always)]
    pub(super) fn set(&mut self, id: ReplicaId) {
        let (word, bit) = place(id);
        self.words[word] |= bit;
    }

    /// Says whether it is new.
    pub(super) fn insert(&mut self, id: ReplicaId) -> bool {
        self.make_room(id.index() + 1);
        let is_new = !self.contains(id);
        self.set(id);
        is_new
    }

    #[inline]
    pub(super) fn contains(&self, id: ReplicaId) -> bool {
        let (word, bit) = place(id);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    /// Says whether it was there.
    #[inline]
    pub(super) fn remove(&mut self, id: ReplicaId) -> bool {
        let was_there = self.contains(id);
        if was_there {
            let (word, bit) = place(id);
            self.words[word] &= !bit;
        }
        was_there
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= !other);
    }

    /// Empties the set into a list, in ascending order.
    #[inline]
    pub(super) fn drain_into(&mut self, list: &mut Vec<ReplicaId>) {
        for (word, first) in self.words.iter_mut().zip((0..).step_by(64)) {
            list.extend(members(std::mem::take(word), first));
        }
    }
}

#[inline]
fn members(mut word: u64, first: usize) -> impl Iterator<Item = ReplicaId> {
    (0..word.count_ones()).map(move |_| {
        let id = ReplicaId::new(first + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        id
    })
}
