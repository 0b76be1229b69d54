//! What the parsers leave behind for the traffic tools: each run of bits that they read, and what it meant.

use std::ops::Range;

use netblob_core::internal::{Export, State};
use netblob_core::{BitReader, ObjectId};

use super::codes::Parsed;
use super::exports::Importer;
use super::payload::Payload;
use super::status::Status;
use crate::registry::Registry;
use crate::tick::{Clock, Tick};

/// Something that was read. Types are given by their wire index.
pub(crate) enum Step {
    Sequence(u64),
    Ack(Vec<Range<u64>>),
    Clock(Clock),
    Synced,
    Status(Status),
    Known(Tick),
    Sent(Tick),
    /// When fields changed, or subobjects came or went.
    Dates,
    Credit(u64),
    Inputs {
        pawn: ObjectId,
        kind: usize,
        count: usize,
    },
    InputReport,
    SpawnAnswers,
    UnknownSection(u64),
    /// The object and its type, unless an earlier copy of the despawn has removed it.
    Despawn(Option<(ObjectId, usize)>),
    /// They belong to the next object or blob.
    Exports(Vec<Export>),
    Object {
        id: ObjectId,
        kind: usize,
        baseline: Option<Tick>,
    },
    Field(usize),
    /// The rest of an update, and its result unless a newer version was there first.
    Update(Option<State>),
    Motion {
        rested: Option<Tick>,
        teleported: Option<Tick>,
    },
    /// References that had been withheld.
    Resolved(usize),
    /// A whole blob, or without an index a whole snapshot.
    Whole {
        head: String,
        index: Option<u32>,
        payload: Payload,
        repeated: bool,
    },
    /// A part of a blob, or without an index of a snapshot.
    Part {
        head: String,
        index: Option<u32>,
        bytes: Range<usize>,
        total: usize,
    },
    /// A split blob has all its parts.
    Assembled {
        index: u32,
        payload: Payload,
    },
    /// The steps until the next of these are through a snapshot, or through the packet again.
    InSnapshot(bool),
    /// The end of a list, or of the sections.
    End,
}

/// Steps with their bits. It is off in every endpoint that a game uses, where a step costs one untaken branch.
#[derive(Default)]
pub(crate) struct Trail {
    on: bool,
    steps: Vec<(usize, Step)>,
    /// How many bits the steps have claimed, from the start of the reader.
    claimed: usize,
}

impl Trail {
    pub(crate) fn recording() -> Self {
        Self { on: true, ..Self::default() }
    }

    /// The steps to come are those of a new reader.
    #[inline]
    pub(crate) fn rewind(&mut self) {
        self.claimed = 0;
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = (usize, Step)> {
        self.steps.drain(..)
    }

    /// Gives a step all the bits read so far that no other has claimed.
    #[inline(always)]
    pub(crate) fn mark(&mut self, r: &BitReader<'_>, step: impl FnOnce() -> Step) {
        if self.on {
            self.push(r.position() - self.claimed, step);
        }
    }

    /// Gives a step this many of the bits read so far.
    #[inline(always)]
    pub(crate) fn claim(&mut self, bits: usize, step: impl FnOnce() -> Step) {
        if self.on {
            self.push(bits, step);
        }
    }

    #[cold]
    #[inline(never)]
    fn push(&mut self, bits: usize, step: impl FnOnce() -> Step) {
        self.claimed += bits;
        self.steps.push((bits, step()));
    }
}

/// What every parser needs beside the bits.
pub(crate) struct Parser<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) importer: &'a mut Importer,
    pub(crate) trail: &'a mut Trail,
}

impl Parser<'_> {
    /// Reads a list of exports, and claims its bits.
    pub(crate) fn exports(&mut self, r: &mut BitReader<'_>) -> Parsed<Vec<Export>> {
        let mut exports = Vec::new();
        self.exports_into(r, &mut exports).map(|()| exports)
    }

    /// The same, in place of what a buffer holds.
    pub(crate) fn exports_into(&mut self, r: &mut BitReader<'_>, exports: &mut Vec<Export>) -> Parsed<()> {
        let start = r.position();
        self.importer.read_into(r, usize::MAX, exports)?;
        self.trail.claim(r.position() - start, || Step::Exports(exports.clone()));
        Ok(())
    }
}
