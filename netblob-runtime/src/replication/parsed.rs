//! An object section that has been read and does not count yet.

use std::ops::Range;

use bitvec::vec::BitVec;
use netblob_core::ObjectId;
use netblob_core::internal::State;

use super::handle::DespawnReason;
use super::record::Motion;
use super::view::View;
use crate::tick::Clock;

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) clock: Clock,
    pub(super) synced: bool,
    pub(super) despawns: Vec<(u32, DespawnReason)>,
    pub(super) updates: Vec<Update>,
    /// Those that no update names only keep their buffers.
    pub(super) pieces: Vec<Piece>,
}

/// A root's update, with those of its subobjects.
pub(super) struct Update {
    pub(super) local: u32,
    pub(super) view: View,
    /// The tick that it was a difference from.
    pub(super) baseline: Option<u64>,
    /// All subobjects, if some came or went.
    pub(super) members: Option<Vec<ObjectId>>,
    /// In `Section::pieces`. The root is first.
    pub(super) pieces: Range<usize>,
}

/// One object's new state.
pub(super) struct Piece {
    pub(super) id: ObjectId,
    pub(super) kind: usize,
    pub(super) state: State,
    pub(super) mask: BitVec,
    pub(super) motion: Motion,
}
