//! What a queue sends next when it has a turn: first what was lost, then its line and its ring by turns.

use std::num::NonZeroU64;
use std::ops::Range;

use netblob_core::internal::Export;
use netblob_core::{BitWriter, Delivery, ObjectId};

use super::Sender;
use super::carried::Carried;
use super::entry::{Entry, Stage};
use super::gates::Gate;
use super::line::{Lost, Position};
use super::queue::{QueueId, QueueKey};
use crate::blob::frame::{Content, Head, Prefix};
use crate::packet::payload::Payload;
use crate::packet::writer::Packet;
use crate::tick::Tick;

/// The most bits that a frame takes beside its payload, and that the smallest part worth sending has.
const HEAD_BITS: usize = 32 * 8;
const SMALLEST_PART_BITS: usize = 64 * 8;

/// What a queue would do with a turn.
pub(crate) enum Next {
    Nothing,
    /// It waits for the window or for credit.
    Blocked,
    Gate(Gate),
    Blob(Source, Option<Attachment>),
}

/// Where in its queue the next blob is.
pub(crate) enum Source {
    Lost(Lost),
    Line,
    /// In the line, in a shared batch.
    Batch,
    Ring,
}

/// An attachment that is about to be written whole, or to start.
#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub(crate) root: ObjectId,
    pub(crate) target: ObjectId,
    /// The tick in which it was sent.
    pub(crate) tick: Tick,
    pub(crate) is_unreliable: bool,
    /// The most room that it needs in the packet.
    pub(crate) bits: usize,
}

/// The scheduler's view of the queues.
impl Sender {
    #[inline]
    pub(crate) fn has_ready(&self) -> bool {
        self.readiness.has_ready()
    }

    /// A queue that has come to have something to send. It is the scheduler's until [`Sender::hand_back`].
    #[inline]
    pub(crate) fn poll_ready(&mut self) -> Option<(QueueId, QueueKey)> {
        self.readiness.poll_ready().map(|id| (id, self.queues[id].key()))
    }

    pub(crate) fn key(&self, id: QueueId) -> QueueKey {
        self.queues[id].key()
    }

    pub(crate) fn is_empty(&self, id: QueueId) -> bool {
        self.queues[id].is_empty()
    }

    /// Takes back a queue that can send nothing now. A blocked one is offered again later.
    pub(crate) fn hand_back(&mut self, id: QueueId, is_blocked: bool) {
        self.readiness.unschedule(id);
        if is_blocked {
            self.readiness.block(id, matches!(self.key(id), QueueKey::Channel(_)));
        }
        self.tidy(id);
    }

    #[inline]
    pub(crate) fn has_urgent(&self) -> bool {
        self.readiness.has_urgent()
    }

    #[inline]
    pub(crate) fn serve_urgent(&mut self) -> Option<QueueId> {
        self.readiness.serve_urgent()
    }

    /// The queue that [`Sender::serve_urgent`] gave has sent what it could.
    pub(crate) fn end_urgency(&mut self) {
        if let Some(id) = self.readiness.end_urgency() {
            self.tidy(id);
        }
    }

    #[inline]
    pub(crate) fn peek(&mut self, id: QueueId, packet_size: usize) -> Next {
        let Self { queues, window, credit, splitter, .. } = self;
        let queue = &mut queues[id];
        let key = queue.key();
        let is_split = |entry: &Entry| entry.payload.size() > splitter.threshold(entry.head.delivery, packet_size);
        let attachment = |entry: &Entry| {
            let (QueueKey::Attachments(root), Some(target)) = (key, entry.head.target) else { return None };
            let bits = HEAD_BITS + if is_split(entry) { SMALLEST_PART_BITS } else { 8 * entry.payload.size() };
            let is_unreliable = entry.head.delivery == Delivery::Unreliable;
            Some(Attachment { root, target: target.object, tick: entry.tick, is_unreliable, bits })
        };
        let is_granted = |cost: usize, size: usize| window.room() > 0 && cost as u64 <= credit.left_for(size);
        let may_start = |entry: &Entry| match entry.stage {
            Stage::Unsent if entry.is_reliable() => is_granted(entry.cost(), entry.payload.size()),
            Stage::Unsent => entry.split.is_some() || !is_split(entry) || splitter.may_open_another(),
            _ => true,
        };

        if let Some(lost) = queue.line.next_lost() {
            let starting = match &lost {
                Lost::Blob(position, None | Some(Range { start: 0, .. })) => queue.line.get_mut(*position),
                _ => None,
            };
            return Next::Blob(Source::Lost(lost), starting.and_then(|entry| attachment(entry)));
        }
        let line_may_send = match queue.line.next() {
            Some(Entry { stage: Stage::Batch, .. }) => {
                let next = queue.line.share_mut(queue.line.cursor());
                next.map(|(_, share)| is_granted(share.batch().cost(share.unsent(1)), 0))
            }
            next => next.map(|entry| may_start(entry)),
        };
        let ring_may_send = queue.ring_is_ready().then(|| queue.ring.next().is_some_and(|entry| may_start(entry)));
        let (source, position) = match (line_may_send, ring_may_send) {
            (Some(true), Some(true)) if queue.ring_has_turn() => (Source::Ring, None),
            (Some(true), _) => (Source::Line, Some(queue.line.cursor())),
            (_, Some(true)) => (Source::Ring, None),
            (None, None) => return Next::Nothing,
            _ => return Next::Blocked,
        };
        let Some(entry) = (if position.is_some() { queue.line.next() } else { queue.ring.next() }) else {
            return Next::Nothing;
        };
        match position.and_then(|position| Gate::of(entry, key, position)) {
            Some(gate) => Next::Gate(gate),
            None if entry.stage == Stage::Batch => Next::Blob(Source::Batch, None),
            None => Next::Blob(source, attachment(entry).filter(|_| entry.stage == Stage::Unsent)),
        }
    }

    /// The type and the exports of what [`Sender::peek`] has just offered, if none of it has been sent.
    pub(crate) fn unsent_exports(&mut self, id: QueueId, source: &Source) -> Option<(u32, &[Export])> {
        let entry = match source {
            Source::Line => self.queues[id].line.next()?,
            Source::Ring => self.queues[id].ring.next()?,
            Source::Lost(_) | Source::Batch => return None,
        };
        Some((entry.content.type_index().filter(|_| entry.stage == Stage::Unsent)?, entry.payload.exports()))
    }

    /// Has the packet that is being written, which is of this tick, say when its blobs were sent.
    pub(crate) fn date_blobs_from(&mut self, tick: Tick) {
        self.frames.date_blobs_from(tick);
    }

    /// Writes what [`Sender::peek`] has just offered, and maybe more, until the packet has about `turn_end` bits. Says
    /// whether anything fitted.
    #[inline]
    pub(crate) fn write(&mut self, id: QueueId, source: Source, packet: &mut Packet<'_>, turn_end: usize) -> bool {
        let start = packet.w.bit_len();
        let queue = &mut self.queues[id];
        let is_contested = queue.ring_is_ready() && queue.line.next().is_some();
        // While the ring waits, a batch goes blob by blob, as any line does.
        let batch_end = if is_contested { start } else { turn_end };
        let written = match source {
            Source::Lost(Lost::Blob(position, blocks)) => self.resend(id, position, blocks, packet, turn_end),
            Source::Lost(Lost::Batched(lost)) => self.resend_from_batch(id, lost, packet, batch_end),
            Source::Batch => self.write_from_batch(id, packet, batch_end),
            Source::Ring => self.write_from_ring(id, packet, turn_end),
            Source::Line if is_contested => self.write_from_line(id, packet, turn_end).map(drop),
            Source::Line => {
                self.write_from_line(id, packet, turn_end).map(|tick| self.write_run(id, tick, packet, turn_end))
            }
        };
        if is_contested {
            self.queues[id].on_contested(packet.w.bit_len() - start);
        }
        written.is_some()
    }

    fn resend(
        &mut self,
        id: QueueId,
        position: Position,
        blocks: Option<Range<usize>>,
        packet: &mut Packet<'_>,
        turn_end: usize,
    ) -> Option<()> {
        let entry = self.queues[id].line.get_mut(position)?;
        let written = match entry.split.as_deref().zip(blocks) {
            Some((split, blocks)) => Some(self.frames.write_part(
                packet,
                (entry.head, entry.tick),
                (&entry.payload, split),
                blocks,
                turn_end,
            )?),
            None => self
                .frames
                .write_whole(packet, (entry.head, entry.tick), entry.content, &entry.payload)
                .then_some(None)?,
        };
        self.queues[id].line.on_resent(written.clone());
        self.note_carried(id, position, written);
        self.resent += 1;
        Some(())
    }

    fn write_from_ring(&mut self, id: QueueId, packet: &mut Packet<'_>, turn_end: usize) -> Option<()> {
        let Self { queues, splitter, frames, .. } = self;
        let entry = queues[id].ring.next()?;
        entry.write_next(splitter, frames, packet, turn_end)?;
        if entry.is_all_sent() {
            let entry = self.queues[id].ring.pop()?;
            self.on_left_ring(&entry);
            if entry.split.is_some() {
                self.retry_blocked();
            }
        }
        Some(())
    }

    /// Returns the tick of the blob that it wrote.
    #[inline]
    fn write_from_line(&mut self, id: QueueId, packet: &mut Packet<'_>, turn_end: usize) -> Option<Tick> {
        let Self { queues, splitter, frames, window, credit, .. } = self;
        let line = &mut queues[id].line;
        let (position, predecessor) = (line.cursor(), line.predecessor());
        let entry = line.next()?;
        let is_start = entry.stage == Stage::Unsent;
        if is_start {
            entry.head.number = entry.is_reliable().then(|| window.next_number());
            entry.head.after = predecessor;
        }
        let blocks = entry.write_next(splitter, frames, packet, turn_end)?;
        let (tick, number, is_all_sent) = (entry.tick, entry.head.number, entry.is_all_sent());
        if number.is_none() {
            if is_all_sent {
                entry.stage = Stage::Settled;
                let was_split = entry.split.is_some();
                line.advance(1);
                self.on_ordered_sent(id, was_split);
            }
            return Some(tick);
        }
        if is_start {
            credit.spend(entry.cost() as u64);
            window.on_started(1);
            line.on_numbered(number);
        }
        line.advance(is_all_sent.into());
        self.note_carried(id, position, blocks);
        Some(tick)
    }

    fn on_ordered_sent(&mut self, id: QueueId, was_split: bool) {
        if was_split {
            self.splitter.on_closed();
            self.retry_blocked();
        }
        self.tidy(id);
    }

    /// The fast path: adds the small reliable blobs of the same `tick` and target to the frame just written.
    ///
    /// It sends what [`Sender::write_from_line`] would, but asks the window, the credit and the packet for their limits
    /// once for the whole run, and stops short of each.
    #[inline(never)]
    fn write_run(&mut self, id: QueueId, tick: Tick, packet: &mut Packet<'_>, turn_end: usize) {
        let line = &mut self.queues[id].line;
        let follows = |head: &Head| head.number == Some(self.window.next_number()) && head.after == line.predecessor();
        let Some(mut head) = self.frames.continuation(packet).filter(|head| follows(head) && !head.is_snapshot) else {
            return;
        };
        let threshold = self.splitter.threshold(Delivery::Reliable, packet.size());
        let (types, end, start) = (self.frames.types(), packet.limit(turn_end), line.cursor());
        let granted = self.credit.left_for(0);
        let first_number = self.window.next_number().get();
        let (mut credit, mut number, mut prefix) = (granted, first_number, Prefix::UNUSED);
        // A local writer stays in registers.
        let mut w = std::mem::replace(&mut packet.w, BitWriter::new(&mut []));
        for entry in line.unsent_mut(self.window.room()) {
            let Payload::Inline(bits) = &entry.payload else { break };
            let (Content::Blob(_), cost) = (entry.content, entry.cost() as u64) else { break };
            let is_whole_and_reliable = entry.stage == Stage::Unsent && entry.split.is_none() && entry.is_reliable();
            if !is_whole_and_reliable || entry.tick != tick || entry.head.target != head.target {
                break;
            }
            if cost > credit || w.bit_len() + Prefix::MAX_BITS + bits.bit_len() > end {
                break;
            }
            if prefix.content != entry.content || prefix.bit_len != bits.bit_len() {
                if entry.payload.size() > threshold {
                    break;
                }
                prefix = Prefix::new(entry.content, types, bits.bit_len());
            }
            prefix.write(&mut w);
            bits.write(&mut w);
            (entry.head.number, entry.head.after) = (NonZeroU64::new(number), NonZeroU64::new(number - 1));
            entry.stage = Stage::Started;
            number += 1;
            credit -= cost;
        }
        packet.w = w;
        let count = (number - first_number) as usize;
        if count > 0 {
            (head.number, head.after) = (NonZeroU64::new(number), NonZeroU64::new(number - 1));
            line.advance(count);
            line.on_numbered(head.after);
            self.window.on_started(count);
            self.credit.spend(granted - credit);
            self.frames.set_continuation(head, packet);
            self.note_whole(id, start..start.plus(count));
        }
    }

    #[inline]
    fn note_carried(&mut self, id: QueueId, position: Position, blocks: Option<Range<usize>>) {
        match blocks {
            Some(blocks) => self.sent.push((id, Carried::Part(position, blocks))),
            None => self.note_whole(id, position..position.plus(1)),
        }
    }

    #[inline]
    fn note_whole(&mut self, id: QueueId, new: Range<Position>) {
        match self.sent.last_mut() {
            Some((last, Carried::Whole(positions))) if *last == id && positions.end == new.start => {
                positions.end = new.end
            }
            _ => self.sent.push((id, Carried::Whole(new))),
        }
    }
}
