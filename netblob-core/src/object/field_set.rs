//! Sets of an object's fields, by their handles.

use alloc::vec::Vec;

use bitvec::slice::BitSlice;
use bitvec::vec::BitVec;

/// Anything that can say whether it has a field: a mask, or a function of the handle.
pub trait FieldSet {
    /// Whether the field with this handle is in it.
    fn contains(&self, handle: usize) -> bool;
}

impl<F: Fn(usize) -> bool> FieldSet for F {
    #[inline(always)]
    fn contains(&self, handle: usize) -> bool {
        self(handle)
    }
}

impl FieldSet for BitSlice {
    #[inline(always)]
    fn contains(&self, handle: usize) -> bool {
        self.get(handle).is_some_and(|bit| *bit)
    }
}

impl FieldSet for BitVec {
    #[inline(always)]
    fn contains(&self, handle: usize) -> bool {
        FieldSet::contains(self.as_bitslice(), handle)
    }
}

/// A set of fields in plain words. Most types need only the first, and then it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct FieldMask {
    first: u64,
    rest: Vec<u64>,
}

impl FieldMask {
    /// Adds a field, or takes it out.
    #[inline]
    pub fn set(&mut self, handle: usize, is_set: bool) {
        let (word, bit) = (self.word_mut(handle / 64), handle % 64);
        *word = *word & !(1 << bit) | u64::from(is_set) << bit;
    }

    /// Takes out every field.
    #[inline]
    pub fn clear(&mut self) {
        self.first = 0;
        self.rest.clear();
    }

    /// The 64 fields from `64 * index` on.
    #[inline(always)]
    pub(crate) fn word(&self, index: usize) -> u64 {
        index.checked_sub(1).map_or(self.first, |index| self.rest.get(index).copied().unwrap_or(0))
    }

    /// Adds the fields of another.
    #[inline]
    pub fn add_all(&mut self, other: &Self) {
        self.first |= other.first;
        for (index, word) in (1..).zip(&other.rest) {
            *self.word_mut(index) |= word;
        }
    }

    /// Whether it has no field.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.meets(self)
    }

    /// Whether the two have a field in common.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.first & other.first != 0 || self.rest.iter().zip(&other.rest).any(|(own, other)| own & other != 0)
    }

    /// Its handles, in rising order.
    #[inline]
    pub fn handles(&self) -> impl Iterator<Item = usize> + Clone {
        let (mut index, mut word) = (0, self.first);
        core::iter::from_fn(move || {
            while word == 0 {
                word = *self.rest.get(index)?;
                index += 1;
            }
            let handle = index * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(handle)
        })
    }

    #[inline]
    pub(crate) fn word_mut(&mut self, index: usize) -> &mut u64 {
        let Some(index) = index.checked_sub(1) else { return &mut self.first };
        if self.rest.len() <= index {
            core::hint::cold_path();
            self.rest.resize(index + 1, 0);
        }
        &mut self.rest[index]
    }
}

impl FieldSet for FieldMask {
    #[inline(always)]
    fn contains(&self, handle: usize) -> bool {
        self.word(handle / 64) >> (handle % 64) & 1 != 0
    }
}

impl FromIterator<usize> for FieldMask {
    fn from_iter<I: IntoIterator<Item = usize>>(handles: I) -> Self {
        let mut mask = Self::default();
        handles.into_iter().for_each(|handle| mask.set(handle, true));
        mask
    }
}
