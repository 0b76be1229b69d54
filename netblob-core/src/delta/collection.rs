//! A collection, in full or as edits to the baseline's items.
//!
//! Its bits are under "Edits" in docs/wire-format-deltas.md.
//!
//! Edits go by position even in a map, whose keys and values alternate: references that are
//! withheld can make two keys look alike to the receiver.

use alloc::vec::Vec;

use super::edits::{Edit, edits};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::object::{Encoded, Shared, Skip};
use crate::stream::{BitReader, BitWriter};

/// The exp-Golomb order of lengths and of runs of kept items.
const RUN_ORDER: u32 = 3;
/// About what an edit costs beside its items. Kept items that are cheaper are sent again.
const EDIT_BITS: usize = 11;

/// What a collection's declaration allows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Collection {
    /// The items of an entry.
    stride: usize,
    min_len: usize,
    max_len: usize,
    /// What passes the items at even and at odd places.
    skips: [Skip; 2],
}

/// Edits as they were read, before they meet the baseline.
#[derive(Default)]
pub(super) struct EditScript {
    /// The counts of kept, removed and inserted items.
    edits: Vec<[usize; 3]>,
    inserted: Vec<Encoded>,
}

impl Collection {
    pub(super) fn list(min_len: usize, max_len: usize, element: Skip) -> Self {
        Self { stride: 1, min_len, max_len, skips: [element; 2] }
    }

    pub(super) fn map(max_len: usize, key: Skip, value: Skip) -> Self {
        Self { stride: 2, min_len: 0, max_len, skips: [key, value] }
    }

    pub(super) fn write_full(&self, new: &[Encoded], w: &mut BitWriter<'_>) {
        if self.min_len < self.max_len {
            w.write_golomb((new.len() / self.stride) as u64, RUN_ORDER);
        }
        new.iter().for_each(|item| item.write(w));
    }

    pub(super) fn read_full(&self, r: &mut BitReader<'_>) -> Result<Shared, DecodeError> {
        let len = if self.min_len < self.max_len { read_count(r, RUN_ORDER)? } else { self.max_len };
        let count = len.saturating_mul(self.stride);
        self.check_len(count)?;
        (0..count).map(|at| Encoded::read(r, self.skips[at % 2])).collect()
    }

    pub(super) fn write_edits(&self, old: &[Encoded], new: &[Encoded], w: &mut BitWriter<'_>) {
        let mut edits = edits(old, new, self.stride).peekable();
        let mut passed = 0;
        while let Some(mut edit) = edits.next() {
            while let Some(next) = edits.next_if(|next| is_cheap(&new[edit.new.end..next.new.start])) {
                edit = Edit { old: edit.old.start..next.old.end, new: edit.new.start..next.new.end };
            }
            w.write_bool(true);
            w.write_golomb((edit.old.start - passed) as u64, RUN_ORDER);
            w.write_golomb(edit.old.len() as u64, 0);
            w.write_golomb(edit.new.len() as u64, 0);
            new[edit.new].iter().for_each(|item| item.write(w));
            passed = edit.old.end;
        }
        w.write_bool(false);
    }

    pub(super) fn read_edits(&self, r: &mut BitReader<'_>) -> Result<EditScript, DecodeError> {
        let mut script = EditScript::default();
        let mut len = 0usize;
        while r.read_bool()? {
            let (kept, removed, inserted) = (read_count(r, RUN_ORDER)?, read_count(r, 0)?, read_count(r, 0)?);
            let first = len.saturating_add(kept);
            len = first.saturating_add(inserted);
            self.check_max_len(len)?;
            // Otherwise the keys that follow would take the places of values.
            if removed % self.stride != inserted % self.stride {
                return Err(DecodeErrorKind::OutOfRange.into());
            }
            for at in first..len {
                script.inserted.push(Encoded::read(r, self.skips[at % 2])?);
            }
            script.edits.push([kept, removed, inserted]);
        }
        Ok(script)
    }

    pub(super) fn apply(&self, script: EditScript, base: &Shared) -> Result<Shared, DecodeError> {
        let mut old = base.items();
        if script.edits.is_empty() {
            self.check_len(old.len())?;
            return Ok(base.clone());
        }
        let mut new = Vec::with_capacity(old.len() + script.inserted.len());
        let mut inserted = script.inserted.into_iter();
        for [kept, removed, count] in script.edits {
            let passed = old.split_off(..kept.saturating_add(removed));
            new.extend_from_slice(&passed.ok_or(DecodeErrorKind::OutOfRange)?[..kept]);
            new.extend(inserted.by_ref().take(count));
        }
        new.extend_from_slice(old);
        self.check_len(new.len())?;
        Ok(new.into_iter().collect())
    }

    fn check_len(&self, items: usize) -> Result<(), DecodeError> {
        if items / self.stride < self.min_len {
            return Err(DecodeErrorKind::OutOfRange.into());
        }
        self.check_max_len(items)
    }

    fn check_max_len(&self, items: usize) -> Result<(), DecodeError> {
        match items.div_ceil(self.stride) {
            len if len > self.max_len => Err(DecodeErrorKind::TooLong { len: len as u64, max: self.max_len }.into()),
            _ => Ok(()),
        }
    }
}

fn is_cheap(kept: &[Encoded]) -> bool {
    let cost = |item: &Encoded| item.bit_len() + item.exports().len() * EDIT_BITS;
    kept.len() < EDIT_BITS && kept.iter().map(cost).sum::<usize>() < EDIT_BITS
}

fn read_count(r: &mut BitReader<'_>, order: u32) -> Result<usize, DecodeError> {
    usize::try_from(r.read_golomb(order)?).map_err(|_| DecodeErrorKind::OutOfRange.into())
}
