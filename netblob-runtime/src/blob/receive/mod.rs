//! One connection's incoming blobs: parsed, checked, assembled and put in order, within the credit that the peer has.

mod assembly;
mod best_effort;
mod grant;
mod order;
mod staged;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use netblob_core::{BitReader, ConnectionId, Delivery};

use super::frame::{Content, Head, Part};
use super::limits::{Limits, OVERHEAD};
use super::message::{Blob, Envelope, Progress};
use super::options::Target;
use crate::config::Side;
use crate::error::Violation;
use crate::packet::codes::Parsed;
use crate::packet::journal::Fate;
use crate::packet::payload::Payload;
use crate::packet::trail::{Parser, Step};
use crate::packet::writer::Packet;
use crate::registry::{Registry, may_send};
use crate::tick::Tick;
use assembly::Assembly;
use best_effort::BestEffort;
use grant::Grant;
use order::Order;
use staged::{Piece, Staged};

/// A whole blob whose turn has come. It counts against the peer's credit until it is [released](Receiver::release).
pub(crate) struct Delivered {
    pub(crate) content: Content,
    pub(crate) payload: Payload,
    pub(crate) target: Option<Target>,
    pub(crate) delivery: Delivery,
    /// From the server: the tick in which it was sent, as far as its packet tells.
    sent: Tick,
}

impl Delivered {
    /// A blob of the type with this wire index, as the game gets it.
    #[inline]
    pub(crate) fn into_blob(self, index: u32, sender: Option<ConnectionId>, tick: Tick, registry: &Registry) -> Blob {
        let kind = &registry.blobs[index as usize];
        let sent = if sender.is_none() { self.sent } else { tick };
        let envelope = Envelope { sender, target: self.target, delivery: self.delivery, tick, sent };
        Blob { id: kind.id, name: kind.name, payload: self.payload, envelope }
    }
}

pub(crate) struct Receiver {
    limits: Limits,
    staged: Staged,
    order: Order<Delivered>,
    /// Reliable blobs in assembly, by number.
    assemblies: BTreeMap<u64, Assembly>,
    grant: Grant,
    best_effort: BestEffort,
    /// The newest packet with blobs that keep an order. Ordered blobs in older packets have been overtaken.
    newest_ordering: u64,
    /// The sizes of the blobs assembled since the last packet was finished.
    assembled_bytes: usize,
}

impl Receiver {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            staged: Staged::default(),
            order: Order::new(),
            assemblies: BTreeMap::new(),
            grant: Grant::new(&limits),
            best_effort: BestEffort::new(limits.credit),
            newest_ordering: 0,
            assembled_bytes: 0,
            limits,
        }
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Parses a section of blobs, changing nothing but what is staged.
    pub(crate) fn read_section(&mut self, r: &mut BitReader<'_>, sent: Tick, parser: &mut Parser<'_>) -> Parsed<()> {
        self.staged.set_sent(sent);
        let is_repeat = |head: &Head| head.number.is_some_and(|number| !self.order.is_awaited(number.get()));
        self.staged.read_frame(r, self.order.expected(), is_repeat, parser)
    }

    /// Takes in what is staged, and appends the blobs whose turn has come.
    pub(crate) fn commit(
        &mut self,
        packet: u64,
        now: Duration,
        parser: &mut Parser<'_>,
        out: &mut Vec<Delivered>,
    ) -> Result<(), Violation> {
        let mut staged = std::mem::take(&mut self.staged);
        let (pieces, mut payloads, part_bytes) = staged.drain();
        for (head, sent, piece) in pieces {
            if head.delivery != Delivery::Unreliable {
                self.newest_ordering = self.newest_ordering.max(packet);
            }
            let blob =
                |content, payload| Delivered { content, payload, target: head.target, delivery: head.delivery, sent };
            match piece {
                Piece::Run { content, size, count } => {
                    self.check(content, size, parser.registry)?;
                    let blobs = payloads.by_ref().take(count).map(|payload| blob(content, payload));
                    if self.assemblies.is_empty() && self.order.arrive_in_turn(head.number, head.after, count) {
                        self.grant.reserve(count * (size + OVERHEAD))?;
                        out.extend(blobs);
                        continue;
                    }
                    for (index, blob) in blobs.enumerate() {
                        let head = head.advanced(index);
                        if self.admit_whole(head, &blob.payload)? {
                            self.put_in_order(head, packet, blob, out)?;
                        }
                    }
                }
                Piece::Part(part, at) => {
                    if let Some(payload) = self.add_part(head, &part, &part_bytes[at], now, parser)? {
                        self.put_in_order(head, packet, blob(part.outline.content, payload), out)?;
                    }
                }
            }
        }
        drop(payloads);
        self.staged = staged;
        Ok(())
    }

    /// Takes a whole blob whose memory is reserved.
    #[inline]
    fn put_in_order(
        &mut self,
        head: Head,
        packet: u64,
        blob: Delivered,
        out: &mut Vec<Delivered>,
    ) -> Result<(), Violation> {
        if head.delivery == Delivery::Ordered && packet < self.newest_ordering {
            self.discard(&blob);
            return Ok(());
        }
        self.order.arrive(head.number.map(NonZeroU64::get), head.after.map(NonZeroU64::get), blob, out)
    }

    /// Ends the reading of a packet, whether or not it was committed. Returns about what its blobs cost us.
    #[inline]
    pub(crate) fn finish_packet(&mut self) -> usize {
        self.staged.clear() + std::mem::take(&mut self.assembled_bytes)
    }

    #[inline]
    fn check(&self, content: Content, size: usize, registry: &Registry) -> Result<(), Violation> {
        let limit = match content {
            Content::Blob(index) => match &registry.blobs[index as usize] {
                blob if may_send(blob, self.limits.from) => self.limits.max_blob,
                blob => return Err(Violation::ForbiddenType(blob.name)),
            },
            Content::Snapshot if self.limits.from == Side::Server => self.limits.max_snapshot,
            Content::Snapshot => return Err(Violation::ForbiddenType("an object")),
        };
        if size > limit { Err(Violation::BlobTooLarge) } else { Ok(()) }
    }

    /// Reserves a whole blob's memory. False for a duplicate, and for one that is dropped.
    #[inline]
    fn admit_whole(&mut self, head: Head, payload: &Payload) -> Result<bool, Violation> {
        let cost = payload.size() + OVERHEAD;
        let Some(number) = head.number.map(NonZeroU64::get) else {
            let has_room = self.best_effort.reserve(cost);
            if !has_room {
                self.best_effort.count_dropped();
            }
            return Ok(has_room);
        };
        if !self.order.is_awaited(number) {
            return Ok(false);
        }
        if !self.assemblies.is_empty() && self.assemblies.contains_key(&number) {
            return Err(Violation::BrokenSequence);
        }
        self.grant.reserve(cost).map(|()| true)
    }

    /// Returns the payload if this part completes it.
    fn add_part(
        &mut self,
        head: Head,
        part: &Part,
        bytes: &[u8],
        now: Duration,
        parser: &mut Parser<'_>,
    ) -> Result<Option<Payload>, Violation> {
        self.check(part.outline.content, part.outline.size, parser.registry)?;
        let whole = match head.number {
            Some(number) => self.add_reliable_part(number.get(), head, part, bytes)?,
            None => self.best_effort.add_part(head, part, bytes, now),
        };
        let Some(payload) = whole.map(Assembly::finish).transpose()? else { return Ok(None) };
        self.assembled_bytes += payload.size();
        if let Content::Blob(index) = part.outline.content {
            parser.trail.claim(0, || Step::Assembled { index, payload: payload.clone() });
        }
        Ok(Some(payload))
    }

    fn add_reliable_part(
        &mut self,
        number: u64,
        head: Head,
        part: &Part,
        bytes: &[u8],
    ) -> Result<Option<Assembly>, Violation> {
        if !self.order.is_awaited(number) {
            return Ok(None);
        }
        if !self.assemblies.contains_key(&number) {
            self.order.started(number)?;
            self.grant.reserve(Assembly::cost(&part.outline))?;
        }
        let assembly = self.assemblies.entry(number).or_insert_with(|| Assembly::new(head, part.outline));
        if !assembly.matches(head, part) {
            return Err(Violation::BrokenSequence);
        }
        Ok(if assembly.add(part, bytes) { self.assemblies.remove(&number) } else { None })
    }

    #[inline]
    pub(crate) fn tick(&mut self, now: Duration) {
        self.best_effort.expire(now);
    }

    /// Gives back the memory of a blob that the game has taken.
    #[inline]
    pub(crate) fn release(&mut self, delivery: Delivery, payload: &Payload) {
        match delivery {
            Delivery::Reliable => self.grant.release(payload.size() + OVERHEAD),
            _ => self.best_effort.release(payload.size() + OVERHEAD),
        }
    }

    /// Releases a blob that the game will not get, and counts it.
    pub(crate) fn discard(&mut self, blob: &Delivered) {
        self.release(blob.delivery, &blob.payload);
        self.best_effort.count_dropped();
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.best_effort.dropped()
    }

    /// Whether the peer has to be told of credit that has been given back.
    #[inline]
    pub(crate) fn has_credit_to_announce(&self) -> bool {
        self.grant.is_due()
    }

    pub(crate) fn announce_credit(&mut self, packet: &mut Packet<'_>) {
        self.grant.announce(packet);
    }

    #[inline]
    pub(crate) fn on_packet_sent(&mut self, sequence: u64) {
        self.grant.on_packet_sent(sequence);
    }

    #[inline]
    pub(crate) fn on_fate(&mut self, sequence: u64, fate: Fate) {
        self.grant.on_fate(sequence, fate);
    }

    #[inline]
    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.grant.forget_before(oldest);
    }

    pub(crate) fn downloads<'a>(&'a self, registry: &'a Registry) -> impl Iterator<Item = Progress> + 'a {
        self.assemblies.values().filter_map(|assembly| {
            let kind = registry.blobs[assembly.outline().content.type_index()? as usize].id;
            Some(Progress { kind, done: assembly.bytes_done(), total: assembly.outline().size })
        })
    }
}
