//! Deltas between two values, for games that bring their own runtime.

use alloc::vec::Vec;
use core::marker::PhantomData;

use bitvec::vec::BitVec;

use super::plan::Plan;
use super::{read_update, write_update};
use crate::error::{DecodeError, EncodeError};
use crate::object::{Replicated, State, apply, capture};
use crate::schema::Place;
use crate::stream::{BitReader, Scratch};

/// Encodes one value of a [`Replicated`] type as its differences from another.
///
/// It is the code that the runtime sends, `rate` prediction and collection edits included. Keep one
/// per type: it holds the type's tables, and buffers that it reuses.
///
/// Conditions such as `owner_only` are the runtime's to enforce. A delta covers every field.
#[derive(Debug)]
pub struct DeltaCodec<T> {
    plan: Plan,
    old: State,
    new: State,
    every_field: BitVec,
    changed: BitVec,
    scratch: Scratch,
    value: PhantomData<fn(T) -> T>,
}

impl<T: Replicated> Default for DeltaCodec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Replicated> DeltaCodec<T> {
    /// A codec for `T`.
    pub fn new() -> Self {
        let plan = Plan::new(T::LAYOUT);
        Self {
            old: plan.blank(),
            new: plan.blank(),
            every_field: BitVec::repeat(true, plan.fields().len()),
            changed: BitVec::new(),
            scratch: Scratch::inline(),
            value: PhantomData,
            plan,
        }
    }

    /// The bytes that turn `old` into `new`. Differences of less than a step cost nothing.
    ///
    /// # Errors
    ///
    /// If a field of either value is outside its declaration.
    pub fn encode(&mut self, old: &T, new: &T) -> Result<&[u8], EncodeError> {
        capture(old, None, &mut self.old, &mut self.scratch)?;
        self.new.clone_from(&self.old);
        capture(new, None, &mut self.new, &mut self.scratch)?;
        self.changed.clear();
        self.changed.extend(self.plan.fields().iter().map(|field| match field.place.clone() {
            Place::Words(words) => self.old.words[words.clone()] != self.new.words[words],
            Place::Shared(cell) => self.old.shared[cell] != self.new.shared[cell],
        }));
        self.scratch.encode::<EncodeError>(None, |w| {
            write_update(&self.plan, &self.changed, Some(&self.old), &self.new, w);
            Ok(())
        })?;
        Ok(self.scratch.bytes())
    }

    /// Writes the fields that `delta` changes into `value`, and returns the changes of its `notify` fields.
    ///
    /// `value` must quantize as the encoder's `old` did. A delta does not say what it was made
    /// against: applied to another value, it gives an error or wrong values within their declarations.
    ///
    /// # Errors
    ///
    /// If `delta` is malformed, or `value` is outside its declaration. `value` is then as it was.
    pub fn apply(&mut self, value: &mut T, delta: &[u8]) -> Result<Vec<T::Change>, DecodeError> {
        capture(value, None, &mut self.old, &mut self.scratch).map_err(bad_baseline)?;
        self.new.clone_from(&self.old);
        let mut r = BitReader::new(delta);
        read_update(&self.plan, Some(&self.old), &mut self.new, &mut self.changed, &mut r, &mut |_, _| {})?;
        r.finish()?;
        let mut changes = Vec::new();
        apply(value, &self.new, &self.every_field, &self.changed, &mut changes)?;
        Ok(changes)
    }
}

fn bad_baseline(_: EncodeError) -> DecodeError {
    DecodeError::custom("the value that the delta applies to is outside its declaration")
}
