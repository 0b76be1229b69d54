//! The quantized state of an object, without its type.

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
        self.words.clone_from(&source.words);
        self.shared.clone_from(&source.shared);
    }
}
