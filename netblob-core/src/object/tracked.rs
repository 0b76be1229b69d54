//! The push model: an object that knows which of its fields were written.

use core::ops::Deref;

use bitvec::slice::BitSlice;
use bitvec::vec::BitVec;

use super::Replicated;

/// The bits in each raw word of the marks.
const MASK_WORD: usize = usize::BITS as usize;

/// An object that can only be changed through setters, each of which marks its field, so that a
/// mark cannot be forgotten and the server looks at marked fields alone.
///
/// Deriving `Replicated` for `Player` makes the trait `PlayerSetters`, with `set_health(value)`
/// and `health_mut()` for a field `health`. Read the fields through `Deref`.
#[derive(Clone, Debug)]
pub struct Tracked<T> {
    object: T,
    marks: BitVec,
}

impl<T: Replicated> Tracked<T> {
    /// Tracks `object`, with every field marked.
    pub fn new(object: T) -> Self {
        Self { object, marks: BitVec::repeat(true, T::LAYOUT.field_count()) }
    }
}

impl<T> Tracked<T> {
    /// The object, without its marks.
    pub fn into_inner(self) -> T {
        self.object
    }

    // These two are no methods, so that they never hide one of `T`.

    #[doc(hidden)]
    #[inline]
    pub fn marks(this: &Self) -> &BitSlice {
        &this.marks
    }

    #[doc(hidden)]
    #[inline]
    pub fn clear_marks(this: &mut Self) {
        this.marks.as_raw_mut_slice().fill(0);
    }
}

impl<T> Deref for Tracked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: Replicated> From<T> for Tracked<T> {
    fn from(object: T) -> Self {
        Self::new(object)
    }
}

impl<T: Replicated + Default> Default for Tracked<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// What the generated setters are written with.
pub trait Marks<T> {
    /// Marks the handles `start..end`, and lends the object.
    fn mark_handles(&mut self, start: usize, end: usize) -> &mut T;
}

impl<T> Marks<T> for Tracked<T> {
    #[inline]
    fn mark_handles(&mut self, start: usize, end: usize) -> &mut T {
        let words = self.marks.as_raw_mut_slice();
        (start..end).for_each(|handle| words[handle / MASK_WORD] |= 1 << (handle % MASK_WORD));
        &mut self.object
    }
}
