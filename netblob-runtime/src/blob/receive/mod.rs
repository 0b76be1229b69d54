//! One connection's incoming blobs: parsed, checked, assembled and put in order, within the credit that the peer has.

pub(crate) mod assembly;
pub(crate) mod order;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use netblob_core::{BitReader, Delivery};

use super::frame::{self, CREDIT_BITS, Content, Head, Lead, Part};
use super::limits::{Limits, OVERHEAD};
use super::message::Progress;
use super::options::Target;
use super::receive::assembly::Assembly;
use super::receive::order::Sequence;
use super::split::TRAILER;
use crate::config::Side;
use crate::connection::{Fate, Journal};
use crate::error::{PacketError, Violation};
use crate::packet::codes::{self, Parsed};
use crate::packet::exports::Importer;
use crate::packet::payload::Payload;
use crate::packet::trail::{Step, Trail};
use crate::registry::{Registry, may_send};

/// How many split blobs that will not be resent are assembled at once. One more drops the oldest.
const MAX_TRANSFERS: usize = 32;

/// More blobs than a packet of 1,500 bytes can hold.
const KEPT_PIECES: usize = 1200;

/// A split blob that will not be resent is dropped when no part of it has come for this long.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(2);

/// A whole blob whose turn has come. It counts against the peer's credit until it is [released](Receiver::release).
pub(crate) struct Delivered {
    pub(crate) content: Content,
    pub(crate) payload: Payload,
    pub(crate) target: Option<Target>,
    pub(crate) delivery: Delivery,
}

enum Piece {
    Whole(u32, Payload),
    /// A part, and where its bytes are staged.
    Part(Part, Range<usize>),
}

struct Transfer {
    id: u16,
    last_part: Duration,
    assembly: Assembly,
}

pub(crate) struct Receiver {
    limits: Limits,
    staged: Vec<(Head, Piece)>,
    staged_bytes: Vec<u8>,
    sequence: Sequence<Delivered>,
    assemblies: BTreeMap<u64, Assembly>,
    transfers: VecDeque<Transfer>,
    /// The newest packet with blobs that keep an order. Ordered blobs in older packets have been overtaken.
    newest_ordering: u64,
    reliable_bytes: usize,
    other_bytes: usize,
    /// The cost of all reliable blobs ever released.
    released: u64,
    /// The steps of credit that the peer has been told of, or will be unless a packet is lost.
    announced: Option<u64>,
    pub(crate) journal: Journal<u64>,
    pub(crate) dropped: u64,
    pub(crate) trail: Trail,
}

impl Receiver {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            staged: Vec::new(),
            staged_bytes: Vec::new(),
            sequence: Sequence::new(),
            assemblies: BTreeMap::new(),
            transfers: VecDeque::new(),
            newest_ordering: 0,
            reliable_bytes: 0,
            other_bytes: 0,
            released: 0,
            announced: Some(0),
            journal: Journal::default(),
            dropped: 0,
            trail: Trail::default(),
        }
    }

    /// Parses the blob section, changing nothing but what is staged. Returns the low bits of the peer's credit.
    pub(crate) fn read(
        &mut self,
        r: &mut BitReader<'_>,
        registry: &Registry,
        importer: &mut Importer,
    ) -> Parsed<Option<u64>> {
        self.staged.clear();
        self.staged_bytes.clear();
        if !r.read_bool()? {
            return Ok(None);
        }
        let credit = codes::read_option(r, |r| Ok(r.read_bits(CREDIT_BITS)?))?;
        self.trail.mark(r, || Step::Credit(credit));
        let types = registry.blobs.len();
        while r.read_bool()? {
            let is_part = r.read_bool()?;
            let head = Head::read(r, self.sequence.expected())?;
            if is_part {
                let part = Part::read(r, head.delivery, types)?;
                self.stage_part(r, head, part)?;
                continue;
            }
            self.stage_wholes(r, head, types, importer)?;
        }
        Ok(credit)
    }

    fn stage_wholes(
        &mut self,
        r: &mut BitReader<'_>,
        mut head: Head,
        types: usize,
        importer: &mut Importer,
    ) -> Parsed<()> {
        loop {
            let (index, payload) = frame::read_whole(r, types, importer, &mut self.trail)?;
            let lead = matches!(payload, Payload::Inline(_)).then(|| Lead::new(index, types, payload.bit_len()));
            self.stage_whole(r, &mut head, index, payload);
            while let Some(lead) = lead.filter(|lead| lead.skip(r)) {
                let payload = Payload::read(r, lead.bit_len as u64, Vec::new())?;
                self.stage_whole(r, &mut head, index, payload);
            }
            if !r.read_bool()? {
                return Ok(());
            }
        }
    }

    /// Moves `head` on to the next blob of the frame.
    #[inline(always)]
    fn stage_whole(&mut self, r: &BitReader<'_>, head: &mut Head, index: u32, payload: Payload) {
        self.trail.mark(r, || {
            let repeated = head.delivery == Delivery::Reliable && !self.sequence.is_awaited(head.number);
            Step::Whole { head: head.to_string(), index, payload: payload.clone(), repeated }
        });
        self.staged.push((*head, Piece::Whole(index, payload)));
        *head = head.successor();
    }

    fn stage_part(&mut self, r: &mut BitReader<'_>, head: Head, part: Part) -> Parsed<()> {
        if part.bytes().len() > r.remaining() / 8 {
            return Err(PacketError::Malformed("a part is cut short"));
        }
        let at = self.staged_bytes.len()..self.staged_bytes.len() + part.bytes().len();
        self.staged_bytes.resize(at.end, 0);
        r.read_bytes(&mut self.staged_bytes[at.clone()])?;
        let index = if let Content::Blob(index) = part.content { Some(index) } else { None };
        self.trail.mark(r, || Step::Part { head: head.to_string(), index, bytes: part.bytes(), total: part.total });
        self.staged.push((head, Piece::Part(part, at)));
        Ok(())
    }

    /// Takes in what [`Receiver::read`] staged, and appends the blobs whose turn has come.
    pub(crate) fn commit(
        &mut self,
        packet: u64,
        now: Duration,
        registry: &Registry,
        out: &mut Vec<Delivered>,
    ) -> Result<(), Violation> {
        let mut staged = std::mem::take(&mut self.staged);
        for (head, piece) in staged.drain(..) {
            if head.delivery != Delivery::Unreliable {
                self.newest_ordering = self.newest_ordering.max(packet);
            }
            let whole = match piece {
                Piece::Whole(index, payload) => {
                    self.check(head, Content::Blob(index), payload.size(), registry)?;
                    self.admit_whole(head, &payload)?.then_some((Content::Blob(index), payload))
                }
                Piece::Part(part, at) => {
                    self.check(head, part.content, part.total.saturating_sub(TRAILER), registry)?;
                    let assembly = match head.delivery {
                        Delivery::Reliable => self.add_reliable_part(head, &part, at)?,
                        _ => self.add_other_part(head, &part, at, now),
                    };
                    let payload = assembly.map(Assembly::finish).transpose()?;
                    if let (Content::Blob(index), Some(payload)) = (part.content, &payload) {
                        self.trail.claim(0, || Step::Assembled { index, payload: payload.clone() });
                    }
                    payload.map(|payload| (part.content, payload))
                }
            };
            let Some((content, payload)) = whole else { continue };
            let blob = Delivered { content, payload, target: head.target, delivery: head.delivery };
            match head.delivery {
                Delivery::Reliable => self.sequence.arrive(Some(head.number), head.after, blob, out)?,
                Delivery::Ordered if packet < self.newest_ordering => self.discard(&blob),
                _ => self.sequence.arrive(None, head.after, blob, out)?,
            }
        }
        self.staged = staged;
        Ok(())
    }

    #[inline]
    fn check(&self, head: Head, content: Content, size: usize, registry: &Registry) -> Result<(), Violation> {
        let limit = match content {
            Content::Blob(index) => match &registry.blobs[index as usize] {
                blob if may_send(blob, self.limits.from) => self.limits.max_blob,
                blob => return Err(Violation::ForbiddenType(blob.name)),
            },
            Content::Snapshot if self.limits.from == Side::Server && head.delivery == Delivery::Reliable => {
                self.limits.max_snapshot
            }
            Content::Snapshot => return Err(Violation::ForbiddenType("an object")),
        };
        if size > limit { Err(Violation::BlobTooLarge) } else { Ok(()) }
    }

    /// Reserves a whole blob's memory. False for a duplicate, and for one that is dropped.
    #[inline]
    fn admit_whole(&mut self, head: Head, payload: &Payload) -> Result<bool, Violation> {
        let cost = payload.size() + OVERHEAD;
        if head.delivery != Delivery::Reliable {
            let admitted = self.reserve_other(cost);
            self.dropped += u64::from(!admitted);
            return Ok(admitted);
        }
        if !self.sequence.is_awaited(head.number) {
            return Ok(false);
        }
        if !self.assemblies.is_empty() && self.assemblies.contains_key(&head.number) {
            return Err(Violation::BrokenSequence);
        }
        self.reserve_reliable(cost).map(|()| true)
    }

    #[inline]
    fn reserve_reliable(&mut self, cost: usize) -> Result<(), Violation> {
        self.reliable_bytes += cost;
        if self.reliable_bytes > self.limits.credit { Err(Violation::CreditExceeded) } else { Ok(()) }
    }

    /// Makes room at the expense of the oldest unfinished blobs.
    fn reserve_other(&mut self, cost: usize) -> bool {
        while self.other_bytes + cost > self.limits.credit {
            if !self.drop_oldest_transfer() {
                return false;
            }
        }
        self.other_bytes += cost;
        true
    }

    fn add_reliable_part(&mut self, head: Head, part: &Part, at: Range<usize>) -> Result<Option<Assembly>, Violation> {
        if !self.sequence.is_awaited(head.number) {
            return Ok(None);
        }
        if !self.assemblies.contains_key(&head.number) {
            self.sequence.started(head.number)?;
            self.reserve_reliable(Assembly::cost(part.total))?;
        }
        let assembly = self.assemblies.entry(head.number).or_insert_with(|| Assembly::new(head, part));
        if !assembly.matches(head, part) {
            return Err(Violation::BrokenSequence);
        }
        Ok(if assembly.add(part, &self.staged_bytes[at]) { self.assemblies.remove(&head.number) } else { None })
    }

    fn add_other_part(&mut self, head: Head, part: &Part, at: Range<usize>, now: Duration) -> Option<Assembly> {
        let same = |transfer: &Transfer| transfer.id == part.transfer && transfer.assembly.matches(head, part);
        let mut transfer = match self.transfers.iter().rposition(same) {
            Some(index) => self.transfers.remove(index)?,
            None => {
                if self.transfers.len() == MAX_TRANSFERS {
                    self.drop_oldest_transfer();
                }
                if !self.reserve_other(Assembly::cost(part.total)) {
                    self.dropped += u64::from(part.blocks.start == 0);
                    return None;
                }
                Transfer { id: part.transfer, last_part: now, assembly: Assembly::new(head, part) }
            }
        };
        if transfer.assembly.add(part, &self.staged_bytes[at]) {
            return Some(transfer.assembly);
        }
        transfer.last_part = now;
        self.transfers.push_back(transfer);
        None
    }

    fn drop_oldest_transfer(&mut self) -> bool {
        let Some(transfer) = self.transfers.pop_front() else { return false };
        self.other_bytes -= Assembly::cost(transfer.assembly.blocks.total);
        self.dropped += 1;
        true
    }

    /// Frees what an unusually large packet took, so that a peer cannot make us keep it.
    pub(crate) fn unstage(&mut self) {
        self.staged.clear();
        self.staged.shrink_to(KEPT_PIECES);
    }

    #[inline]
    pub(crate) fn tick(&mut self, now: Duration) {
        while self.transfers.front().is_some_and(|transfer| now - transfer.last_part > TRANSFER_TIMEOUT) {
            self.drop_oldest_transfer();
        }
    }

    /// Gives back the credit of a blob that the game has taken.
    #[inline]
    pub(crate) fn release(&mut self, delivery: Delivery, payload: &Payload) {
        let cost = payload.size() + OVERHEAD;
        if delivery == Delivery::Reliable {
            self.reliable_bytes -= cost;
            self.released += cost as u64;
        } else {
            self.other_bytes -= cost;
        }
    }

    /// Releases a blob that the game will not get, and counts it.
    pub(crate) fn discard(&mut self, blob: &Delivered) {
        self.release(blob.delivery, &blob.payload);
        self.dropped += 1;
    }

    /// The steps of credit given back so far, if the peer has to be told.
    #[inline]
    pub(crate) fn credit_to_announce(&self) -> Option<u64> {
        let step = self.limits.credit_step();
        let current = self.announced.is_some_and(|steps| self.released < (steps + 1) * step);
        (!current).then(|| self.released / step)
    }

    pub(crate) fn on_announced(&mut self, steps: u64) {
        self.announced = Some(steps);
        self.journal.push(steps);
    }

    pub(crate) fn settle(&mut self, sequence: u64, fate: Fate) {
        if fate == Fate::Lost && self.journal.items(sequence).any(|&steps| self.announced == Some(steps)) {
            self.announced = None;
        }
    }

    pub(crate) fn downloads<'a>(&'a self, registry: &'a Registry) -> impl Iterator<Item = Progress> + 'a {
        self.assemblies.values().filter_map(|assembly| {
            let Content::Blob(index) = assembly.content else { return None };
            let (done, total) = assembly.blocks.progress();
            Some(Progress { kind: registry.blobs[index as usize].id, done, total })
        })
    }
}
