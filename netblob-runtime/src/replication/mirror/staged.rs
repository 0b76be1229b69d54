//! An object section that has been read and does not count yet.

use std::ops::Range;

use bitvec::vec::BitVec;
use netblob_core::ObjectId;
use netblob_core::internal::State;

use crate::replication::format::record::Motion;
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::tick::Clock;

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) clock: Clock,
    pub(in crate::replication) synced: bool,
    pub(in crate::replication) despawns: Vec<(u32, DespawnReason)>,
    pub(in crate::replication) updates: Vec<Update>,
    /// Those that no update names only keep their buffers.
    pub(in crate::replication) pieces: Vec<Piece>,
}

/// A root's update, with those of its subobjects.
pub(in crate::replication) struct Update {
    pub(in crate::replication) local: u32,
    pub(in crate::replication) view: View,
    /// The tick that it was a difference from.
    pub(in crate::replication) baseline: Option<u64>,
    /// All subobjects, if some came or went.
    pub(in crate::replication) members: Option<Vec<ObjectId>>,
    /// In `Section::pieces`. The root is first.
    pub(in crate::replication) pieces: Range<usize>,
}

/// One object's new state.
pub(in crate::replication) struct Piece {
    pub(in crate::replication) id: ObjectId,
    pub(in crate::replication) kind: usize,
    pub(in crate::replication) state: State,
    pub(in crate::replication) mask: BitVec,
    pub(in crate::replication) motion: Motion,
}
