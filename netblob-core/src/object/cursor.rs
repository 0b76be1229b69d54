//! What the generated code does with each field of an object.
//!
//! A cursor counts handles, words and cells as the fields go by. Every step is a constant, so in
//! inlined code each field has a fixed place, also in a flattened struct.

use core::ops::Range;

use bitvec::slice::BitSlice;

use super::{FieldSet, Items, MAX_LANES, Shared, State, StateRef};
use crate::codec::{DecodeResult, EncodeResult, Plain, Wire, check};
use crate::schema::Notify;
use crate::stream::Scratch;

#[derive(Debug, Default)]
struct Cursor {
    handle: usize,
    word: usize,
    cell: usize,
}

impl Cursor {
    /// Passes a field of this many words, and gives its handle, words and cell.
    #[inline(always)]
    fn next(&mut self, words: usize) -> (usize, Range<usize>, usize) {
        let place = (self.handle, self.word..self.word + words, self.cell);
        self.handle += 1;
        self.word += words;
        self.cell += usize::from(words == 0);
        place
    }
}

/// The fields that take no words, as packets hold them or as `DeltaCodec` does.
#[derive(Debug)]
enum Cells<'a> {
    Trees(&'a [Shared]),
    Items(&'a [Items]),
}

#[derive(Debug)]
enum CellsMut<'a> {
    Trees(&'a mut [Shared]),
    Items(&'a mut [Items]),
}

/// A state that is being filled from an object.
#[derive(Debug)]
pub struct Capture<'a> {
    at: Cursor,
    only: Option<&'a BitSlice>,
    words: &'a mut [u64],
    cells: CellsMut<'a>,
    scratch: &'a mut Scratch,
}

impl<'a> Capture<'a> {
    #[inline(always)]
    pub(crate) fn new(only: Option<&'a BitSlice>, state: &'a mut State, scratch: &'a mut Scratch) -> Self {
        Self {
            at: Cursor::default(),
            only,
            words: &mut state.words,
            cells: CellsMut::Trees(&mut state.shared),
            scratch,
        }
    }

    #[inline(always)]
    pub(crate) fn with_items(words: &'a mut [u64], items: &'a mut [Items], scratch: &'a mut Scratch) -> Self {
        Self { at: Cursor::default(), only: None, words, cells: CellsMut::Items(items), scratch }
    }
}

/// A state that an object is being read from.
pub struct Source<'a> {
    at: Cursor,
    words: &'a [u64],
    cells: Cells<'a>,
    visible: &'a dyn FieldSet,
    arrived: &'a dyn FieldSet,
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub(crate) fn new(state: StateRef<'a>, visible: &'a dyn FieldSet, arrived: &'a dyn FieldSet) -> Self {
        Self { at: Cursor::default(), words: state.words, cells: Cells::Trees(state.shared), visible, arrived }
    }

    #[inline(always)]
    pub(crate) fn with_items(
        words: &'a [u64],
        items: &'a [Items],
        visible: &'a dyn FieldSet,
        arrived: &'a dyn FieldSet,
    ) -> Self {
        Self { at: Cursor::default(), words, cells: Cells::Items(items), visible, arrived }
    }
}

/// A search for fields that saturate.
pub struct SaturationCheck<'a> {
    handle: usize,
    report: &'a mut dyn FnMut(usize),
}

impl<'a> SaturationCheck<'a> {
    pub(crate) fn new(report: &'a mut dyn FnMut(usize)) -> Self {
        Self { handle: 0, report }
    }

    /// Passes a field.
    pub fn field(&mut self, saturates: bool) {
        if saturates {
            (self.report)(self.handle);
        }
        self.handle += 1;
    }
}

/// Makes the value of a field while it is hidden; `None` for one that never is.
pub type HiddenValue<T> = Option<fn() -> T>;

/// The words that a field of `T` takes.
const fn word_count<K, L, T: Wire<K, L>>() -> usize {
    check(T::WIRE_PROBLEM);
    T::WIRE_KIND.words()
}

impl Capture<'_> {
    #[inline(always)]
    pub(crate) fn field<K, L, T: Wire<K, L>>(&mut self, value: &T) -> EncodeResult {
        let (handle, words, cell) = self.at.next(const { word_count::<K, L, T>() });
        if self.only.is_some_and(|only| !FieldSet::contains(only, handle)) {
            Ok(())
        } else if const { word_count::<K, L, T>() == 0 } {
            match &mut self.cells {
                CellsMut::Trees(trees) => trees[cell].capture::<K, L, T>(value, self.scratch),
                CellsMut::Items(items) => value.to_wire_items(&mut items[cell], self.scratch),
            }
        } else {
            value.to_wire_words(&mut self.words[words])
        }
    }
}

impl Source<'_> {
    #[inline(always)]
    pub(crate) fn restore<K, L, T: Wire<K, L>>(&mut self, hidden: HiddenValue<T>) -> DecodeResult<T> {
        let (handle, words, cell) = self.at.next(const { word_count::<K, L, T>() });
        match hidden {
            Some(default) if !self.visible.contains(handle) => Ok(default()),
            _ if const { word_count::<K, L, T>() == 0 } => match self.cells {
                Cells::Trees(trees) => trees[cell].restore::<K, L, T>(),
                Cells::Items(items) => T::from_wire_items(items[cell].as_slice()),
            },
            _ => T::from_wire_words(&self.words[words]),
        }
    }

    #[inline(always)]
    pub(crate) fn apply<K, L, T: Wire<K, L>>(
        &mut self,
        value: &mut T,
        hidden: HiddenValue<T>,
        notify: Notify,
    ) -> DecodeResult<Option<T>> {
        if !self.arrived.contains(self.at.handle) {
            self.at.next(const { word_count::<K, L, T>() });
            return Ok(None);
        }
        // The new value is decoded first, so that an error leaves the field as it was.
        let new = self.restore::<K, L, T>(hidden)?;
        Ok(replace::<K, L, T>(value, new, notify))
    }
}

/// A field with `predict` has two handles: its quantized form, and then its exact one.
impl Source<'_> {
    #[inline(always)]
    pub(crate) fn restore_predicted<K, L, T>(&mut self, hidden: HiddenValue<T>) -> DecodeResult<T>
    where
        T: Wire<K, L> + Wire<Plain, L>,
    {
        if self.visible.contains(self.at.handle + 1) {
            self.at.next(const { word_count::<K, L, T>() });
            return self.restore::<Plain, L, T>(None);
        }
        let quantized = self.restore::<K, L, T>(hidden);
        self.at.next(const { word_count::<Plain, L, T>() });
        quantized
    }

    #[inline(always)]
    pub(crate) fn apply_predicted<K, L, T: Wire<K, L> + Wire<Plain, L>>(
        &mut self,
        value: &mut T,
        hidden: HiddenValue<T>,
        notify: Notify,
    ) -> DecodeResult<Option<T>> {
        let has_quantized = self.arrived.contains(self.at.handle);
        if !has_quantized && !self.arrived.contains(self.at.handle + 1) {
            self.at.next(const { word_count::<K, L, T>() });
            self.at.next(const { word_count::<Plain, L, T>() });
            return Ok(None);
        }
        let new = self.restore_predicted::<K, L, T>(hidden)?;
        Ok(replace::<K, L, T>(value, new, if has_quantized { notify } else { Notify::Never }))
    }
}

/// Gives a field its `new` value, and returns the old one if that is to be reported.
#[inline(always)]
fn replace<K, L, T: Wire<K, L>>(value: &mut T, new: T, notify: Notify) -> Option<T> {
    let mut old = new;
    value.swap_wire(&mut old);
    let reported = match notify {
        Notify::Never => false,
        Notify::OnChange => !quantize_equal::<K, L, T>(&old, value),
        Notify::Always => true,
    };
    reported.then_some(old)
}

/// A value that cannot be sent is like no other.
fn quantize_equal<K, L, T: Wire<K, L>>(a: &T, b: &T) -> bool {
    let mut scratch = Scratch::default();
    let mut quantized = |value: &T| {
        let (mut words, mut items) = ([0; MAX_LANES], Items::default());
        let result = match const { word_count::<K, L, T>() } {
            0 => value.to_wire_items(&mut items, &mut scratch),
            used => value.to_wire_words(&mut words[..used]),
        };
        result.ok().map(|()| (words, items))
    };
    quantized(a).is_some_and(|a| quantized(b) == Some(a))
}
