//! What the parsers leave behind for the traffic tools: each stretch of bits that they read, and what it meant.

use std::ops::Range;

use netblob_core::internal::{Export, State};
use netblob_core::{BitReader, ObjectId};

use super::codes::Parsed;
use super::payload::Payload;
use crate::tick::Clock;

/// Something that was read. Types are given by their wire index.
pub(crate) enum Step {
    Clock(Clock),
    Synced(bool),
    /// The object and its type, unless an earlier copy of the despawn has removed it.
    Despawn(Option<(ObjectId, usize)>),
    /// They belong to the next object or blob.
    Exports(Vec<Export>),
    Object {
        id: ObjectId,
        kind: usize,
        baseline: Option<u64>,
    },
    Field(usize),
    /// The rest of an update, and its result unless a newer version was there first.
    Update(Option<State>),
    Motion {
        rested: Option<u64>,
        teleported: Option<u64>,
    },
    Credit(Option<u64>),
    Whole {
        head: String,
        index: u32,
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
    /// The end of the blob section.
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
    /// Turns it on, for a reader that is at `position`.
    pub(crate) fn start(&mut self, position: usize) {
        (self.on, self.claimed) = (true, position);
        self.steps.clear();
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

    /// Reads a list of exports, and claims its bits.
    pub(crate) fn exports(
        &mut self,
        r: &mut BitReader<'_>,
        read: impl FnOnce(&mut BitReader<'_>) -> Parsed<Vec<Export>>,
    ) -> Parsed<Vec<Export>> {
        let start = r.position();
        let exports = read(r)?;
        self.claim(r.position() - start, || Step::Exports(exports.clone()));
        Ok(exports)
    }

    #[cold]
    #[inline(never)]
    fn push(&mut self, bits: usize, step: impl FnOnce() -> Step) {
        self.claimed += bits;
        self.steps.push((bits, step()));
    }
}
