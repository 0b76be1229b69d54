//! Deltas between two values, for games that bring their own runtime.

mod collection;
mod edits;
mod format;

use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::plan::Plan;
use super::read::{Receiver, read_fields};
use super::write::write_fields;
use crate::error::{DecodeError, EncodeError};
use crate::object::{Capture, Encoded, FieldMask, Items, Kind, Replicated, Source};
use crate::schema::Place;
use crate::stream::{BitReader, BitWriter, Scratch};
use collection::Collection;
use format::StoredFormat;

/// Encodes one value of a [`Replicated`] type as its differences from another.
///
/// Numbers are predicted by their `rate`, and a field that is a collection sends the items that changed. The bytes can be
/// stored: every release reads them alike. Keep one codec per type: it holds the type's tables, and buffers that it reuses.
///
/// Conditions such as `owner_only` are the runtime's to enforce. A delta covers every field.
#[derive(Debug)]
pub struct DeltaCodec<T> {
    plan: Plan,
    old: Version,
    new: Version,
    changed: FieldMask,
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
            old: Version::blank(&plan),
            new: Version::blank(&plan),
            changed: FieldMask::default(),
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
        self.old.capture(old, &mut self.scratch)?;
        self.new.copy_from(&self.old);
        self.new.capture(new, &mut self.scratch)?;
        for (handle, field) in self.plan.fields().iter().enumerate() {
            let has_changed = match field.place.clone() {
                Place::Words(words) => self.old.words[words.clone()] != self.new.words[words],
                Place::Shared(cell) => self.old.cells[cell] != self.new.cells[cell],
            };
            self.changed.set(handle, has_changed);
        }
        self.scratch.encode::<EncodeError>(None, |w| {
            write_fields::<StoredFormat>(
                &self.plan,
                &self.changed,
                Some(&self.old.words),
                &self.new.words,
                w,
                |field, cell, w| {
                    write_cell(field.kind, &self.old.cells[cell], &self.new.cells[cell], w);
                },
            );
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
        self.old.capture(value, &mut self.scratch).map_err(bad_baseline)?;
        self.new.copy_from(&self.old);
        let mut r = BitReader::new(delta);
        let receiver = Receiver { base: Some(&self.old.words), words: &mut self.new.words };
        read_fields::<StoredFormat>(
            &self.plan,
            receiver,
            &mut self.changed,
            &mut r,
            &mut |_, _| {},
            |field, cell, r| {
                self.new.cells[cell] = read_cell(field.kind, &self.old.cells[cell], r)?;
                Ok(())
            },
        )?;
        r.finish()?;
        let mut changes = Vec::new();
        let mut source = Source::with_items(&self.new.words, &self.new.cells, &|_| true, &self.changed);
        value.apply_fields(&mut source, &mut |change| changes.push(change))?;
        Ok(changes)
    }
}

fn bad_baseline(_: EncodeError) -> DecodeError {
    DecodeError::custom("the value that the delta applies to is outside its declaration")
}

/// One value, quantized.
#[derive(Debug)]
struct Version {
    words: Vec<u64>,
    cells: Vec<Items>,
}

impl Version {
    fn blank(plan: &Plan) -> Self {
        let blank = plan.blank();
        Self { words: blank.words, cells: vec![Items::default(); blank.shared.len()] }
    }

    fn copy_from(&mut self, other: &Self) {
        self.words.copy_from_slice(&other.words);
        self.cells.clone_from_slice(&other.cells);
    }

    #[inline]
    fn capture<T: Replicated>(&mut self, value: &T, scratch: &mut Scratch) -> Result<(), EncodeError> {
        value.capture_fields(&mut Capture::with_items(&mut self.words, &mut self.cells, scratch))
    }
}

fn write_cell(kind: Kind, old: &Items, new: &Items, w: &mut BitWriter<'_>) {
    match Collection::of(kind) {
        Some(collection) => collection.write_edits(old.as_slice(), new.as_slice(), w),
        None => new.as_slice().iter().for_each(|item| item.write(w)),
    }
}

fn read_cell(kind: Kind, old: &Items, r: &mut BitReader<'_>) -> Result<Items, DecodeError> {
    match (Collection::of(kind), kind) {
        (Some(collection), _) => collection.apply(collection.read_edits(r)?, old),
        (None, Kind::Value(skip)) => Ok([Encoded::read(r, skip)?].into_iter().collect()),
        _ => unreachable!("any other kind takes words"),
    }
}
