//! Finds where two versions of a collection agree again, after a place where they differ.

/// The most by which a range of entries may grow or shrink while it also changes, and still be told from what follows.
const MAX_SHIFT: usize = 4;

/// How many of the `old` and of the `new` entries to pass, from a mismatch to the nearest place where they `agree`.
///
/// It tries a bounded number of places for each entry that it passes. `DeltaCodec`'s bytes depend on their order.
pub(super) fn realign(old: usize, new: usize, mut agree: impl FnMut(usize, usize) -> bool) -> (usize, usize) {
    let mut places = (1..old.max(new)).flat_map(|far| {
        let shifts = (1..=MAX_SHIFT).filter_map(move |shift| far.checked_sub(shift));
        let shifted = shifts.chain([0]).flat_map(move |near| [(far, near), (near, far)]);
        [(far, far)].into_iter().chain(shifted)
    });
    places.find(|&(from, to)| from < old && to < new && agree(from, to)).unwrap_or((old, new))
}
