//! What the generated code does with each field of an object.
//!
//! A cursor counts handles, words and cells as the fields go by. Every step is a constant, so in
//! inlined code each field has a fixed place, also in a flattened struct.

use core::ops::Range;

use bitvec::slice::BitSlice;

use super::{MAX_LANES, Shared, State};
use crate::codec::{DecodeResult, EncodeResult, Wire, check};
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

#[inline(always)]
fn is_set(mask: &BitSlice, handle: usize) -> bool {
    mask.get(handle).is_some_and(|bit| *bit)
}

/// A state that is being filled from an object.
#[derive(Debug)]
pub struct Capture<'a> {
    at: Cursor,
    only: Option<&'a BitSlice>,
    words: &'a mut [u64],
    cells: &'a mut [Shared],
    scratch: &'a mut Scratch,
}

impl<'a> Capture<'a> {
    #[inline(always)]
    pub(crate) fn new(only: Option<&'a BitSlice>, state: &'a mut State, scratch: &'a mut Scratch) -> Self {
        Self { at: Cursor::default(), only, words: &mut state.words, cells: &mut state.shared, scratch }
    }
}

/// A state that an object is being read from.
#[derive(Debug)]
pub struct Source<'a> {
    at: Cursor,
    state: &'a State,
    visible: &'a BitSlice,
    arrived: &'a BitSlice,
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub(crate) fn new(state: &'a State, visible: &'a BitSlice, arrived: &'a BitSlice) -> Self {
        Self { at: Cursor::default(), state, visible, arrived }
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
        if self.only.is_some_and(|only| !is_set(only, handle)) {
            Ok(())
        } else if const { word_count::<K, L, T>() == 0 } {
            value.to_wire_cell(&mut self.cells[cell], self.scratch)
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
            Some(default) if !is_set(self.visible, handle) => Ok(default()),
            _ if const { word_count::<K, L, T>() == 0 } => T::from_wire_cell(&self.state.shared[cell]),
            _ => T::from_wire_words(&self.state.words[words]),
        }
    }

    #[inline(always)]
    pub(crate) fn apply<K, L, T: Wire<K, L>>(
        &mut self,
        value: &mut T,
        hidden: HiddenValue<T>,
        notify: Notify,
    ) -> DecodeResult<Option<T>> {
        if !is_set(self.arrived, self.at.handle) {
            self.at.next(const { word_count::<K, L, T>() });
            return Ok(None);
        }
        let old = core::mem::replace(value, self.restore::<K, L, T>(hidden)?);
        let reported = match notify {
            Notify::Never => false,
            Notify::OnChange => !quantize_equal::<K, L, T>(&old, value),
            Notify::Always => true,
        };
        Ok(reported.then_some(old))
    }
}

/// A value that cannot be sent is like no other.
fn quantize_equal<K, L, T: Wire<K, L>>(a: &T, b: &T) -> bool {
    let mut scratch = Scratch::default();
    let mut quantized = |value: &T| {
        let (mut words, mut cell) = ([0; MAX_LANES], Shared::default());
        let result = match const { word_count::<K, L, T>() } {
            0 => value.to_wire_cell(&mut cell, &mut scratch),
            used => value.to_wire_words(&mut words[..used]),
        };
        result.ok().map(|()| (words, cell))
    };
    quantized(a).is_some_and(|a| quantized(b) == Some(a))
}
