//! Fills a packet with blobs: first what was lost, then the queues in turn, each by its weight.

use std::ops::Range;

use netblob_core::{BitWriter, Delivery};

use super::frames::Section;
use super::queue::{Entry, Queue, Stage};
use super::{Carried, Sender};
use crate::blob::frame::{CREDIT_BITS, Content, Head, Lead, MAX_SPAN};
use crate::blob::limits::WINDOW;
use crate::blob::split::Split;
use crate::connection::{Journal, Packet};
use crate::packet::codes;
use crate::packet::exports::Exporter;
use crate::packet::payload::Payload;

/// The bits that a queue of weight 1 writes in one turn.
const QUANTUM: i64 = 2048;

/// The most bytes that a packet spends beside its only blob.
const HEADERS: usize = 128;

/// The most bits that an inline blob takes in an open frame, beside its own.
const WHOLE_HEAD_BITS: usize = 48;

/// With more queues than this, a split blob that will not be resent is finished in one turn. Otherwise the receiver
/// would have more of them open than it keeps.
const INTERLEAVED: usize = 8;

impl Sender {
    #[inline]
    pub(crate) fn has_work(&self) -> bool {
        !self.active.is_empty() || !self.resends.is_empty()
    }

    #[inline]
    pub(crate) fn is_urgent(&self) -> bool {
        self.urgent > 0
    }

    /// The share of the budget that the waiting queues claim together. Only the first few count, so that a crowd of
    /// attachments cannot starve the objects.
    pub(crate) fn weight(&self) -> i64 {
        self.active.iter().take(8).map(|&at| i64::from(self.queues[at as usize].weight)).sum::<i64>().max(1)
    }

    /// Writes the blob section, with the low bits of our own credit if the peer needs them.
    pub(crate) fn write(
        &mut self,
        packet: &mut Packet<'_>,
        credit: Option<u64>,
        types: usize,
        exporter: &mut Exporter,
    ) {
        let present = credit.is_some() || (self.has_work() && packet.has_allowance());
        packet.w.write_bool(present);
        if !present {
            return;
        }
        codes::write_option(&mut packet.w, credit, |w, steps| codes::write_low(w, steps, CREDIT_BITS));
        let mut section = Section { packet, exporter, types, run: None };
        if self.write_urgent(&mut section) && self.write_resends(&mut section) {
            self.write_in_turn(&mut section);
        }
        if section.run.is_some() {
            packet.w.write_bool(false);
        }
        packet.w.write_bool(false);
        packet.has_content |= credit.is_some();
    }

    /// Like the next two, returns false once the packet or the budget is full.
    fn write_urgent(&mut self, section: &mut Section<'_, '_>) -> bool {
        let was_urgent = self.is_urgent();
        self.urgent_served = true;
        while self.is_urgent() {
            match self.write_next(self.active[0], section) {
                Step::Wrote => {}
                Step::Full => return false,
                Step::Nothing => self.retire_front(),
            }
        }
        // The overdraft is for urgent blobs alone.
        !(was_urgent && section.packet.has_content)
    }

    fn write_resends(&mut self, section: &mut Section<'_, '_>) -> bool {
        while let Some(carried) = self.resends.front_mut() {
            if !section.packet.has_allowance() {
                return false;
            }
            let done = match carried {
                Carried::Whole { queue, positions } => {
                    if let Some(entry) = unsettled(&mut self.queues[*queue as usize], positions.start) {
                        if !section.whole(entry) {
                            return false;
                        }
                        self.resent += 1;
                        record_whole(&mut self.journal, *queue, positions.start..positions.start + 1);
                    }
                    positions.start += 1;
                    positions.is_empty()
                }
                Carried::Part { queue, position, blocks } => {
                    let entry = unsettled(&mut self.queues[*queue as usize], *position);
                    match entry.and_then(|entry| Some((entry.split.as_ref()?.acked.missing(blocks.clone())?, entry))) {
                        None => true,
                        Some((missing, entry)) => {
                            let Some(written) = section.part(entry, missing) else { return false };
                            self.resent += 1;
                            blocks.start = written.end;
                            self.journal.push(Carried::Part { queue: *queue, position: *position, blocks: written });
                            blocks.start == blocks.end
                        }
                    }
                }
            };
            if done {
                self.resends.pop_front();
            }
        }
        true
    }

    fn write_in_turn(&mut self, section: &mut Section<'_, '_>) {
        while let Some(&at) = self.active.front() {
            let queue = &mut self.queues[at as usize];
            if queue.deficit <= 0 && !(self.active.len() > INTERLEAVED && queue.has_open_transfer()) {
                queue.deficit += QUANTUM * i64::from(queue.weight);
                queue.ring_first = !queue.ring_first;
                self.active.rotate_left(1);
                continue;
            }
            let before = section.packet.w.bit_len();
            match self.write_next(at, section) {
                Step::Wrote => {
                    let queue = &self.queues[at as usize];
                    let contested = self.active.len() > 1 || queue.ring_is_ready();
                    self.extend_run(
                        at,
                        section,
                        if contested { before + queue.deficit.max(0) as usize } else { usize::MAX },
                    );
                    let deficit = &mut self.queues[at as usize].deficit;
                    *deficit -= (section.packet.w.bit_len() - before) as i64;
                    // A queue that had nobody to wait for owes nothing.
                    *deficit = if contested { *deficit } else { (*deficit).max(0) };
                }
                Step::Full => return,
                Step::Nothing => self.retire_front(),
            }
        }
    }

    /// Adds the small reliable blobs that follow the one just written to its frame, until the packet has `turn_end` bits.
    ///
    /// It sends what [`Self::write_next`] would, but checks the limits once for the run, and stops short of each.
    #[inline(never)]
    fn extend_run(&mut self, at: u32, section: &mut Section<'_, '_>, turn_end: usize) {
        let granted = self.credit_left(0);
        let mut credit = granted;
        let window = (WINDOW - self.unacknowledged) as u64;
        let numbers = window.min(MAX_SPAN - (self.next_number - self.oldest_number));
        let queue = &mut self.queues[at as usize];
        let follows = |head: &Head| head.number == self.next_number && head.after == queue.predecessor();
        let Some(mut head) = section.run.filter(|head| head.delivery == Delivery::Reliable && follows(head)) else {
            return;
        };
        let Section { packet, types, .. } = section;
        let threshold = self.split_reliable.min(packet.size.saturating_sub(HEADERS));
        let end = turn_end.min(packet.w.bit_len() + packet.room().min(packet.allowance()));
        let (start, mut lead) = (queue.cursor, Lead::new(0, *types, 0));
        // A local writer stays in registers.
        let mut w = std::mem::replace(&mut packet.w, BitWriter::new(&mut []));
        for entry in queue.range_mut(start..queue.released.min(start + numbers)) {
            let (Content::Blob(index), Payload::Inline(bits)) = (entry.content, &entry.payload) else { break };
            let is_alike = entry.stage == Stage::Unsent && entry.is_reliable() && entry.head.target == head.target;
            let is_whole = entry.split.is_none() && entry.payload.size() <= threshold;
            let fits = w.bit_len() + WHOLE_HEAD_BITS + bits.bit_len() <= end;
            let Some(left) = credit.checked_sub(entry.cost() as u64).filter(|_| is_alike && is_whole && fits) else {
                break;
            };
            if (lead.index, lead.bit_len) != (index, bits.bit_len()) {
                lead = Lead::new(index, *types, bits.bit_len());
            }
            lead.write(&mut w);
            bits.write(&mut w);
            (entry.head.number, entry.head.after, entry.stage) = (head.number, head.after, Stage::Started);
            (head.number, head.after, credit) = (head.number + 1, Some(head.number), left);
        }
        packet.w = w;
        let count = head.number - self.next_number;
        if count > 0 {
            record_whole(&mut self.journal, at, start..start + count);
            (queue.cursor, queue.last_reliable) = (start + count, head.after);
            self.unacknowledged += count as usize;
            self.credit_spent += granted - credit;
            (self.next_number, section.run) = (head.number, Some(head));
        }
    }

    /// Takes the first active queue out of the rotation, as it has nothing that it may send.
    fn retire_front(&mut self) {
        let Some(at) = self.active.pop_front() else { return };
        self.urgent = self.urgent.saturating_sub(1);
        let queue = &mut self.queues[at as usize];
        queue.urgent = false;
        if queue.next().is_some() {
            self.blocked.push(at);
        } else {
            queue.scheduled = false;
            self.tidy(at);
        }
    }

    #[inline]
    fn write_next(&mut self, at: u32, section: &mut Section<'_, '_>) -> Step {
        let queue = &self.queues[at as usize];
        let entry_ready = queue.next().is_some_and(|entry| self.may_send(entry));
        let from_ring = queue.ring_is_ready() && (queue.ring_first || !entry_ready);
        if !entry_ready && !from_ring {
            return Step::Nothing;
        }
        let written = section.packet.has_allowance()
            && if from_ring { self.write_from_ring(at, section) } else { self.write_entry(at, section) }.is_some();
        if written { Step::Wrote } else { Step::Full }
    }

    #[inline]
    fn may_send(&self, entry: &Entry) -> bool {
        if entry.stage != Stage::Unsent || !entry.is_reliable() {
            return entry.stage != Stage::Gate;
        }
        self.unacknowledged < WINDOW
            && self.next_number - self.oldest_number < MAX_SPAN
            && entry.cost() as u64 <= self.credit_left(entry.payload.size())
    }

    /// The credit that a blob of this size may use. Large ones leave a quarter, so that downloads never hold up the rest.
    #[inline]
    fn credit_left(&self, size: usize) -> u64 {
        let credit = self.limits.credit as u64;
        let credit = if size > 4096 { credit - credit / 4 } else { credit };
        (self.credit_steps * self.limits.credit_step() + credit).saturating_sub(self.credit_spent)
    }

    fn write_from_ring(&mut self, at: u32, section: &mut Section<'_, '_>) -> Option<()> {
        let ring = &mut self.queues[at as usize].ring;
        let entry = ring.front_mut()?;
        split_above(
            self.split_unreliable.min(section.packet.size.saturating_sub(HEADERS)),
            entry,
            &mut self.next_transfer,
        );
        if section.advance(entry, |_| {})? {
            self.ring_bytes -= entry.cost();
            ring.pop_front();
        }
        Some(())
    }

    #[inline]
    fn write_entry(&mut self, at: u32, section: &mut Section<'_, '_>) -> Option<()> {
        let queue = &mut self.queues[at as usize];
        let (position, after) = (queue.cursor, queue.predecessor());
        let entry = queue.get_mut(position)?;
        let (reliable, starting) = (entry.is_reliable(), entry.stage == Stage::Unsent);
        if starting {
            (entry.head.number, entry.head.after) = (if reliable { self.next_number } else { 0 }, after);
            let fitting = section.packet.size.saturating_sub(HEADERS);
            let threshold = if reliable { self.split_reliable } else { self.split_unreliable };
            split_above(threshold.min(fitting), entry, &mut self.next_transfer);
        }
        let journal = &mut self.journal;
        let finished = section.advance(entry, |blocks| {
            if reliable {
                journal.push(Carried::Part { queue: at, position, blocks });
            }
        })?;
        entry.stage = if finished && !reliable { Stage::Settled } else { Stage::Started };
        if starting && reliable {
            self.credit_spent += entry.cost() as u64;
            if entry.split.is_none() {
                record_whole(journal, at, position..position + 1);
            }
            queue.last_reliable = Some(self.next_number);
            self.next_number += 1;
            self.unacknowledged += 1;
        }
        queue.cursor += u64::from(finished);
        if !reliable {
            self.tidy(at);
        }
        Some(())
    }
}

enum Step {
    Wrote,
    Full,
    Nothing,
}

#[inline]
fn split_above(threshold: usize, entry: &mut Entry, next_transfer: &mut u16) {
    if (entry.payload.size() > threshold || entry.content == Content::Snapshot) && entry.split.is_none() {
        entry.split = Some(Box::new(Split::new(&entry.payload, *next_transfer)));
        *next_transfer = next_transfer.wrapping_add((entry.head.delivery != Delivery::Reliable).into());
    }
}

fn unsettled(queue: &mut Queue, position: u64) -> Option<&Entry> {
    queue.get_mut(position).map(|entry| &*entry).filter(|entry| entry.stage == Stage::Started)
}

#[inline]
fn record_whole(journal: &mut Journal<Carried>, at: u32, new: Range<u64>) {
    match journal.last_mut() {
        Some(Carried::Whole { queue, positions }) if *queue == at && positions.end == new.start => {
            positions.end = new.end
        }
        _ => journal.push(Carried::Whole { queue: at, positions: new }),
    }
}
