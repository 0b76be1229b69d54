//! Finds what changed between two versions of a collection, in linear time and without allocating.

use core::ops::Range;

use crate::object::Encoded;

/// The most by which a range of items may grow or shrink while it also changes, and still be told from what follows.
const MAX_SHIFT: usize = 4;

/// A range of the old items, and the range of the new ones that takes its place.
#[derive(Clone)]
pub(super) struct Edit {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// The edits from `old` to `new`, in order. Items are matched by whole entries of `stride`.
pub(super) fn edits<'a>(old: &'a [Encoded], new: &'a [Encoded], stride: usize) -> impl Iterator<Item = Edit> + 'a {
    // With the common end cut off, a single edit of any size is found exactly, even among equal items.
    let start = common(old.chunks(stride), new.chunks(stride)) * stride;
    let end = common(old[start..].rchunks(stride), new[start..].rchunks(stride)) * stride;
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let (mut from, mut to) = (start, start);
    core::iter::from_fn(move || {
        let kept = common(old[from..].chunks(stride), new[to..].chunks(stride)) * stride;
        (from, to) = (from + kept, to + kept);
        if from == old.len() && to == new.len() {
            return None;
        }
        let (removed, inserted) = realign(&old[from..], &new[to..], stride);
        let (old_end, new_end) = (from + removed, to + inserted);
        // An entry whose value alone changed keeps its key.
        let same = common(old[from..old_end].iter(), new[to..new_end].iter());
        let edit = Edit { old: from + same..old_end, new: to + same..new_end };
        (from, to) = (old_end, new_end);
        Some(edit)
    })
}

fn common<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// How many items to pass on each side, from a mismatch to the nearest place where they agree again.
///
/// It tries a bounded number of places for each entry that it passes.
fn realign(old: &[Encoded], new: &[Encoded], stride: usize) -> (usize, usize) {
    let agree = |&(from, to): &(usize, usize)| {
        let (Some(old), Some(new)) = (old.get(from..), new.get(to..)) else {
            return false;
        };
        // A shift needs a second witness, as equal items are common.
        let witnesses = if from == to { stride } else { 2 * stride };
        let len = witnesses.min(old.len()).min(new.len());
        len > 0 && old[..len] == new[..len]
    };
    let mut places = (stride..old.len().max(new.len())).step_by(stride).flat_map(|far| {
        let shifts = (1..=MAX_SHIFT).filter_map(move |shift| far.checked_sub(shift * stride));
        let shifted = shifts.chain([0]).flat_map(move |near| [(far, near), (near, far)]);
        [(far, far)].into_iter().chain(shifted)
    });
    places.find(agree).unwrap_or((old.len(), new.len()))
}
