//! The quantized state of an object, without its type.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use super::Shared;

/// One version of an object. Its plan says where each field is.
#[derive(Debug, Default, PartialEq)]
pub struct State {
    /// The numbers, rotations and other small values.
    pub words: Vec<u64>,
    /// Everything else.
    pub shared: Vec<Shared>,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), shared: self.shared.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.copy_from(source.as_ref());
    }
}

/// A [`State`] that is borrowed, perhaps from a table that holds many in a row.
#[derive(Clone, Copy, Debug)]
pub struct StateRef<'a> {
    /// As [`State::words`].
    pub words: &'a [u64],
    /// As [`State::shared`].
    pub shared: &'a [Shared],
}

impl State {
    /// Borrows it.
    #[inline(always)]
    pub fn as_ref(&self) -> StateRef<'_> {
        StateRef { words: &self.words, shared: &self.shared }
    }

    /// Copies another state into its own buffers.
    #[inline]
    pub fn copy_from(&mut self, source: StateRef<'_>) {
        source.words.clone_into(&mut self.words);
        source.shared.clone_into(&mut self.shared);
    }
}

impl<'a> From<&'a State> for StateRef<'a> {
    #[inline(always)]
    fn from(state: &'a State) -> Self {
        state.as_ref()
    }
}
