//! A field that takes no words, as the parts of it that changed, to any depth.
//!
//! Its bits are under "Nested changes" in docs/wire-format-deltas.md.
//!
//! Edits go by position, even in a map: references that are withheld can make two keys look alike to the receiver.

mod edits;
mod numbers;
mod read;
mod write;

use crate::codec::{DecodeResult, Shape, Structure};
use crate::object::tree::pass;
use crate::object::{Contents, Root, Shared};
use crate::stream::{BitReader, BitWriter};
use read::{Baseline, differences_follow, read_change, read_differences};
use write::write_change;

/// A value of at most this many bits is sent in full, as saying which part changed would cost as much.
const NARROW_VALUE: u64 = 8;

/// The exp-Golomb order of a run of kept items.
const KEPT_ORDER: u32 = 3;

/// Whether a change to a value of this shape starts with a choice between its differences and the whole of it.
fn has_differences(shape: &Shape) -> bool {
    shape.size.max > NARROW_VALUE && !matches!(shape.structure, Structure::Opaque | Structure::Text(_))
}

/// Writes `new` as a change from `base`, or in full if the update has no baseline.
pub(super) fn write_field(shape: &Shape, base: Option<&Shared>, new: &Shared, w: &mut BitWriter<'_>) {
    let (root, Some(new)) = (Root::new(shape), new.view()) else {
        return;
    };
    let Some(base) = base else {
        return new.write(w);
    };
    let (start, bits, memory) = (w.checkpoint(), w.bit_len(), w.charged());
    write_change(&root.shape, base.view(), new, w);
    // The receiver's budget follows the bits that it is sent, and the whole value is known to be within it.
    if !root.affords(w.charged() - memory, w.bit_len() - bits) {
        w.rollback(start);
        write_change(&root.shape, None, new, w);
    }
}

/// Reads what [`write_field`] wrote against `base`.
pub(super) fn read_field(shape: &Shape, base: Option<&Shared>, r: &mut BitReader<'_>) -> DecodeResult<Shared> {
    let root = Root::new(shape);
    let new = root.read(r, |r| match base {
        Some(base) if differences_follow(&root.shape, r)? => {
            let base = base.view().map_or(Baseline::Blank, Baseline::Held);
            Ok(read_differences(&root.shape, base, r)?.map(Contents::from))
        }
        _ => Contents::read(&root.shape, r).map(Some),
    })?;
    Ok(new.unwrap_or_default())
}

/// Moves past what [`write_field`] wrote.
pub(super) fn skip_field(shape: &Shape, has_base: bool, r: &mut BitReader<'_>) -> DecodeResult<()> {
    let root = Root::new(shape);
    let skipped = root.read(r, |r| match has_base {
        true => read_change(&root.shape, Baseline::Missing, r).map(|_| None),
        false => pass(&root.shape, r).map(|()| None),
    });
    skipped.map(drop)
}
