//! What has been read about objects, from one packet or one snapshot, and does not count yet.

use std::ops::Range;

use netblob_core::ObjectId;
use netblob_core::internal::{Export, FieldMask, State};

use crate::replication::format::dates::{Date, Subject};
use crate::replication::format::record::Motion;
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use crate::tick::{Clock, Tick};

#[derive(Default)]
pub(super) struct Staged {
    pub(super) synced: bool,
    pub(super) despawns: Vec<Despawn>,
    pub(super) updates: Vec<Update>,
    pub(super) pieces: Pieces,
    /// The last object that was read with a field which may have a hand-written codec, and that field.
    pub(super) suspect: Option<(ObjectId, &'static str)>,
    /// The exports of the record being read.
    pub(super) imports: Vec<Export>,
}

impl Staged {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.synced = false;
        self.despawns.clear();
        self.updates.clear();
        self.pieces.truncate(0);
        self.suspect = None;
    }
}

pub(super) struct Despawn {
    pub(super) replica: ReplicaId,
    pub(super) reason: DespawnReason,
    pub(super) clock: Clock,
    pub(super) last_state: Option<Update>,
}

/// A root's update, with those of its subobjects.
pub(super) struct Update {
    pub(super) replica: ReplicaId,
    pub(super) clock: Clock,
    pub(super) view: View,
    /// The tick that it was a difference from.
    pub(super) baseline: Option<Tick>,
    pub(super) members: Option<Members>,
    /// When the last of the subobjects that have gone did so.
    pub(super) last_removal: Tick,
    /// The root is first.
    pub(super) pieces: Range<usize>,
}

/// How an update tells of subobjects that have gone.
pub(super) enum Members {
    Remaining(Vec<ObjectId>),
    Gone(Vec<ObjectId>),
}

/// One object's new state.
pub(super) struct Piece {
    pub(super) id: ObjectId,
    pub(super) kind: usize,
    pub(super) state: State,
    pub(super) mask: FieldMask,
    /// Present if it has an `interpolate` field.
    pub(super) motion: Option<Motion>,
    /// It says when its fields changed: in the update's tick, unless there are `dates`.
    pub(super) is_dated: bool,
    pub(super) dates: Vec<(Subject, Date)>,
    /// The first tick at which it is seen, if it may be new.
    pub(super) born: Option<Tick>,
}

impl Piece {
    pub(super) fn new(id: ObjectId, kind: usize, state: State) -> Self {
        Self {
            id,
            kind,
            state,
            mask: FieldMask::default(),
            motion: None,
            is_dated: false,
            dates: Vec::new(),
            born: None,
        }
    }
}

/// A list whose entries keep their buffers when it is emptied.
#[derive(Default)]
pub(super) struct Pieces {
    all: Vec<Piece>,
    len: usize,
}

impl Pieces {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Adds a piece with whatever state and mask its buffers hold.
    #[inline]
    pub(super) fn add(&mut self, id: ObjectId, kind: usize) -> &mut Piece {
        if self.len == self.all.len() {
            self.all.push(Piece::new(id, kind, State::default()));
        }
        let piece = &mut self.all[self.len];
        self.len += 1;
        (piece.id, piece.kind, piece.motion, piece.is_dated) = (id, kind, None, false);
        piece.dates.clear();
        piece.born = None;
        piece
    }

    #[inline]
    pub(super) fn get_mut(&mut self, range: Range<usize>) -> &mut [Piece] {
        &mut self.all[range]
    }

    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len;
    }
}
