//! One queued blob.

use std::ops::Range;

use netblob_core::Delivery;

use super::frames::FrameWriter;
use super::split::{Split, Splitter};
use crate::blob::frame::{Content, Head};
use crate::blob::limits::OVERHEAD;
use crate::blob::options::Target;
use crate::packet::payload::Payload;
use crate::packet::writer::Packet;
use crate::tick::Tick;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Holds a place for a snapshot that has not been taken yet. Nothing passes it.
    Gate {
        is_required: bool,
    },
    Unsent,
    /// Some of it has been sent. If it is reliable it has its number, and counts against the window.
    Started,
    /// Acknowledged, or sent if it is ordered, or a gate that needed no snapshot.
    Settled,
    /// Stands for the blobs of a shared batch, whose progress the line keeps. Its head has a number that is at or below
    /// those in flight.
    Batch,
}

pub(super) struct Entry {
    pub(super) payload: Payload,
    pub(super) content: Content,
    pub(super) head: Head,
    pub(super) stage: Stage,
    pub(super) split: Option<Box<Split>>,
    /// The tick whose state of its object should arrive ahead of it.
    pub(super) tick: Tick,
}

impl Entry {
    #[inline]
    pub(super) fn blob(index: u32, delivery: Delivery, target: Option<Target>, payload: Payload, tick: Tick) -> Self {
        let head = Head { delivery, is_snapshot: false, target, number: None, after: None };
        Self { payload, content: Content::Blob(index), head, stage: Stage::Unsent, split: None, tick }
    }

    pub(super) fn batch(tick: Tick) -> Self {
        Self { stage: Stage::Batch, ..Self::blob(0, Delivery::Reliable, None, Payload::EMPTY, tick) }
    }

    pub(super) fn gate(tick: Tick, is_required: bool) -> Self {
        let head = Head { delivery: Delivery::Reliable, is_snapshot: true, target: None, number: None, after: None };
        let stage = Stage::Gate { is_required };
        Self { payload: Payload::EMPTY, content: Content::Snapshot, head, stage, split: None, tick }
    }

    #[inline]
    pub(super) fn cost(&self) -> usize {
        self.payload.size() + OVERHEAD
    }

    #[inline]
    pub(super) fn is_reliable(&self) -> bool {
        self.head.delivery == Delivery::Reliable
    }

    /// Writes all of it, or its next part, for the first time. If anything fitted, returns the blocks of a part.
    #[inline]
    pub(super) fn write_next(
        &mut self,
        splitter: &mut Splitter,
        frames: &mut FrameWriter,
        packet: &mut Packet<'_>,
        turn_end: usize,
    ) -> Option<Option<Range<usize>>> {
        if self.split.is_none() && self.payload.size() > splitter.threshold(self.head.delivery, packet.size()) {
            self.split = Some(splitter.split(&self.payload, self.content, self.head.delivery));
        }
        let blocks = match &mut self.split {
            Some(split) => {
                let written = frames.write_part(
                    packet,
                    (self.head, self.tick),
                    (&self.payload, split),
                    split.unsent(),
                    turn_end,
                )?;
                split.on_sent(&written);
                Some(written)
            }
            None => frames.write_whole(packet, (self.head, self.tick), self.content, &self.payload).then_some(None)?,
        };
        self.stage = Stage::Started;
        Some(blocks)
    }

    /// For an entry that has started.
    #[inline]
    pub(super) fn is_all_sent(&self) -> bool {
        self.split.as_ref().is_none_or(|split| split.unsent().is_empty())
    }
}
