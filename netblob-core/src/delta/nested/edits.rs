//! Finds what changed between two versions of a collection, in linear time.
//!
//! Runs of items that the versions share are passed without being parsed. The edits do not depend on which those are.

use alloc::vec::Vec;

use super::has_differences;
use crate::codec::DecodeResult;
use crate::delta::realign::realign;
use crate::object::tree::{Parts, View};

/// About what an edit costs beside its items. Kept items that are cheaper are sent again.
const EDIT_BITS: u64 = 8;

/// One step from the old items to the new.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edit {
    /// First, this many items stay.
    pub(super) kept: usize,
    /// Then each of this many changes into a new item.
    pub(super) changed: usize,
    /// Then this many go.
    pub(super) removed: usize,
    /// Then this many are new.
    pub(super) inserted: usize,
}

/// Two versions of a collection, and how far the edits between them have been found.
pub(super) struct Edits<'a> {
    pub(super) old: Parts<'a>,
    pub(super) new: Parts<'a>,
    is_keyed: bool,
    /// The next old item, and the next new one.
    at: (usize, usize),
    /// Where the items that both end with begin.
    end: (usize, usize),
    /// The items that are kept before `at`, and belong to no edit yet.
    kept: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

impl<'a> Edits<'a> {
    pub(super) fn new(old: Parts<'a>, new: Parts<'a>, is_keyed: bool) -> DecodeResult<Self> {
        let end = (old.len(), new.len());
        let mut edits = Self { old, new, is_keyed, at: (0, 0), end, kept: 0 };
        edits.pass_common()?;
        // With the common end cut off, a single edit of any size is found exactly, even among equal items.
        let suffix = edits.count_common(Direction::Backward)?;
        edits.end = (end.0 - suffix, end.1 - suffix);
        Ok(edits)
    }

    pub(super) fn next(&mut self) -> DecodeResult<Option<Edit>> {
        let mut edit = Edit { kept: self.kept, ..Edit::default() };
        if self.at == self.end {
            return Ok(None);
        }
        loop {
            let Edit { changed, removed, inserted, .. } = self.mismatch()?;
            edit = Edit { changed: edit.changed + changed, removed, inserted, ..edit };
            self.at = (self.at.0 + changed + removed, self.at.1 + changed + inserted);
            self.pass_common()?;
            if self.at == self.end || removed + inserted > 0 || !self.is_cheaper_to_resend(self.kept) {
                return Ok(Some(edit));
            }
            edit.changed += self.kept;
        }
    }

    fn is_cheaper_to_resend(&self, kept: usize) -> bool {
        let item = self.new.head.shape(0);
        kept == 0 || (!has_differences(item) && item.size.max.saturating_mul(kept as u64) < EDIT_BITS)
    }

    /// What takes the versions from `at`, where they differ, to the next place where they agree.
    fn mismatch(&mut self) -> DecodeResult<Edit> {
        let (old, new) = self.at;
        let left = (self.end.0 - old, self.end.1 - new);
        if self.is_keyed {
            if left.0.min(left.1) > 0 && self.same_key(old, new)? {
                return Ok(Edit { changed: 1, ..Edit::default() });
            }
            let (removed, inserted) =
                realign(left.0, left.1, |from, to| self.same_key(old + from, new + to).unwrap_or(false));
            return Ok(Edit { removed, inserted, ..Edit::default() });
        }
        let (mut old_prints, mut new_prints) = (Fingerprints::starting_at(old), Fingerprints::starting_at(new));
        let (removed, inserted) = realign(left.0, left.1, |from, to| {
            if let (Some(old), Some(new)) = (old_prints.get(from, &mut self.old), new_prints.get(to, &mut self.new))
                && old != new
            {
                return false;
            }
            // A shift needs a second witness, as equal items are common.
            let witnesses = if from == to { 1 } else { 2.min(left.0 - from).min(left.1 - to) };
            (0..witnesses).all(|next| self.same_item(old + from + next, new + to + next).unwrap_or(false))
        });
        let changed = removed.min(inserted);
        Ok(Edit { kept: 0, changed, removed: removed - changed, inserted: inserted - changed })
    }

    fn same_item(&mut self, old: usize, new: usize) -> DecodeResult<bool> {
        Ok(self.old.get(old)? == self.new.get(new)?)
    }

    fn same_key(&mut self, old: usize, new: usize) -> DecodeResult<bool> {
        let entry = self.new.head.shape(0);
        Ok(Parts::first(entry, self.old.get(old)?)? == Parts::first(entry, self.new.get(new)?)?)
    }

    fn pass_common(&mut self) -> DecodeResult<()> {
        self.kept = self.count_common(Direction::Forward)?;
        self.at = (self.at.0 + self.kept, self.at.1 + self.kept);
        Ok(())
    }

    /// How many equal items there are from `at` on, or up to `end`.
    fn count_common(&mut self, direction: Direction) -> DecodeResult<usize> {
        let most = (self.end.0 - self.at.0).min(self.end.1 - self.at.1);
        let mut common = 0;
        while common < most {
            let (old, new) = match direction {
                Direction::Forward => (self.at.0 + common, self.at.1 + common),
                Direction::Backward => (self.end.0 - common - 1, self.end.1 - common - 1),
            };
            let (old_run, new_run) = (self.old.run(old), self.new.run(new));
            let len = old_run.parts.len();
            let offset = if direction == Direction::Forward { 0 } else { len - 1 };
            let are_aligned = new_run.parts.len() == len
                && (old - old_run.parts.start, new - new_run.parts.start) == (offset, offset);
            if len > 1 && are_aligned && common + len <= most && old_run.view == new_run.view {
                common += len;
            } else if self.same_item(old, new)? {
                common += 1;
            } else {
                break;
            }
        }
        Ok(common)
    }
}

/// The fingerprints of the items after a mismatch. Realigning compares each item with a dozen others, and when all of them
/// have changed, that would be most of the work.
struct Fingerprints {
    first: usize,
    known: Vec<Option<u64>>,
}

impl Fingerprints {
    fn starting_at(first: usize) -> Self {
        Self { first, known: Vec::new() }
    }

    #[inline]
    fn get(&mut self, offset: usize, items: &mut Parts<'_>) -> Option<u64> {
        while self.known.len() <= offset {
            self.known.push(items.get(self.first + self.known.len()).ok().and_then(View::fingerprint));
        }
        self.known[offset]
    }
}
