//! The objects' share of receiving a packet: its sections are read and staged, and later committed to the mirror.

use netblob_core::{BitReader, ObjectId};

use super::clocks::PacketClocks;
use super::known::Claims;
use super::reader::Reader;
use super::staged::{Despawn, Staged};
use super::undecodable::Suspects;
use super::{Kept, Mirror, Notice};
use crate::connection::{Capabilities, Terms};
use crate::error::{DisconnectReason, PacketError, Violation};
use crate::packet::clock::TimeCode;
use crate::packet::codes::Parsed;
use crate::packet::payload::Payload;
use crate::packet::trail::{Parser, Step};
use crate::registry::Registry;
use crate::replication::format::claim::Claim;
use crate::replication::format::record::Context;
use crate::tick::Clock;

pub(crate) struct Inbound {
    mirror: Mirror,
    time_code: TimeCode,
    /// The server has scenes on, so its updates say when things changed.
    is_dated: bool,
    claims: Claims,
    clocks: PacketClocks,
    /// Of the packet being read.
    sequence: u64,
    clock: Clock,
    staged: Staged,
    claim: Claim,
    has_claim: bool,
    /// Despawns that wait for the attachments in their own packet.
    held_back: Vec<Despawn>,
    suspects: Suspects,
    is_synced: bool,
    /// The packet that began this epoch. What an earlier one says of being synced is about an earlier epoch.
    epoch_start: u64,
}

impl Inbound {
    pub(crate) fn new(max_objects: usize, kept: Kept) -> Self {
        Self {
            mirror: Mirror::new(max_objects, kept),
            is_dated: false,
            claims: Claims::default(),
            claim: Claim::default(),
            has_claim: false,
            time_code: TimeCode::default(),
            clocks: PacketClocks::default(),
            sequence: 0,
            clock: Clock::default(),
            staged: Staged::default(),
            held_back: Vec::new(),
            suspects: Suspects::default(),
            is_synced: false,
            epoch_start: 0,
        }
    }

    #[inline]
    pub(crate) fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    #[inline]
    pub(crate) fn mirror_mut(&mut self) -> &mut Mirror {
        &mut self.mirror
    }

    /// Whether the server has said that this epoch's first sync is complete.
    pub(crate) fn is_synced(&self) -> bool {
        self.is_synced
    }

    /// The packet that has just been read begins an epoch.
    pub(crate) fn begin_epoch(&mut self) {
        (self.is_synced, self.epoch_start) = (false, self.sequence);
    }

    /// Reads a packet's clock. Gives `None` if the packet is too old to be understood.
    #[inline]
    pub(crate) fn begin_packet(
        &mut self,
        r: &mut BitReader<'_>,
        sequence: u64,
        terms: &Terms,
        parser: &mut Parser<'_>,
    ) -> Parsed<Option<Clock>> {
        self.staged.clear();
        self.held_back.clear();
        self.has_claim = false;
        self.time_code = terms.time_code;
        self.is_dated = terms.capabilities.has(Capabilities::SCENES);
        self.mirror.history = terms.history.into();
        let Some(clock) = self.time_code.read_current(r, self.clocks.before(sequence))? else { return Ok(None) };
        (self.sequence, self.clock) = (sequence, clock);
        parser.trail.mark(r, || Step::Clock(clock));
        Ok(Some(clock))
    }

    #[inline]
    fn reader<'a, 'b>(&'a mut self, parser: &'a mut Parser<'b>) -> Reader<'a, 'b> {
        Reader {
            mirror: &self.mirror,
            staged: &mut self.staged,
            parser,
            time_code: self.time_code,
            is_dated: self.is_dated,
        }
    }

    /// Returns false if the packet is too old to be understood.
    pub(crate) fn read_records(&mut self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<bool> {
        let clock = self.clock;
        self.reader(parser).read_records(r, clock)
    }

    pub(crate) fn read_despawns(&mut self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<()> {
        let clock = self.clock;
        self.reader(parser).read_despawns(r, clock)
    }

    pub(crate) fn read_synced(&mut self, r: &BitReader<'_>, parser: &mut Parser<'_>) {
        self.staged.synced = true;
        parser.trail.mark(r, || Step::Synced);
    }

    pub(crate) fn read_claim(&mut self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<()> {
        self.has_claim = true;
        self.claim.read(r, &Context::new(self.clock.tick, 0, true))?;
        parser.trail.mark(r, || Step::Known(self.claim.tick));
        Ok(())
    }

    /// Due when all that an accepted packet brings has been stored.
    #[inline]
    pub(crate) fn end_packet(&mut self) {
        if self.is_dated
            && let Some(tick) = self.claims.on_packet(self.sequence, self.has_claim.then_some(&self.claim))
        {
            self.mirror.known = self.mirror.known.max(tick);
        }
    }

    /// The reason to end the connection, if a packet's refusal is one more of many for the same field.
    pub(crate) fn on_refused(&mut self, error: &PacketError) -> Option<DisconnectReason> {
        let (object, field) = self.staged.suspect.take().filter(|_| !matches!(error, PacketError::Violation(_)))?;
        let is_lasting = self.suspects.on_refused(object, self.sequence);
        is_lasting.then(|| DisconnectReason::Undecodable { field, cause: error.to_string() })
    }

    /// Stores what an accepted packet says, but for the despawns of roots that have one of these `targets`.
    #[inline]
    pub(crate) fn commit_packet(
        &mut self,
        targets: impl Iterator<Item = ObjectId>,
        registry: &Registry,
        notify: &mut impl FnMut(Notice),
    ) -> Result<(), DisconnectReason> {
        self.clocks.add(self.sequence, self.clock);
        self.is_synced |= self.staged.synced && self.sequence > self.epoch_start;
        let mut addressed = match self.staged.despawns.is_empty() {
            true if self.staged.updates.is_empty() => return Ok(()),
            true => Vec::new(),
            false => targets.filter_map(|target| self.mirror.root_of(target)).collect(),
        };
        addressed.sort_unstable();
        self.commit(&addressed, registry, notify)
    }

    /// `addressed` is sorted.
    fn commit(
        &mut self,
        addressed: &[ObjectId],
        registry: &Registry,
        notify: &mut impl FnMut(Notice),
    ) -> Result<(), DisconnectReason> {
        let Self { mirror, staged: Staged { despawns, updates, pieces, suspect, .. }, held_back, .. } = self;
        *suspect = None;
        self.suspects.on_accepted(pieces.get_mut(0..pieces.len()).iter().map(|piece| piece.id));
        let mut commit_all = || {
            for mut despawn in despawns.drain(..) {
                if let Some(last) = despawn.last_state.take() {
                    mirror.commit_last_state(&last, pieces.get_mut(last.pieces.clone()), registry)?;
                }
                match mirror.binding(despawn.replica).root.is_some_and(|root| addressed.binary_search(&root).is_ok()) {
                    true => held_back.push(despawn),
                    false => mirror.commit_despawn(&despawn, registry)?,
                }
            }
            updates
                .iter()
                .try_for_each(|update| mirror.commit_update(update, pieces.get_mut(update.pieces.clone()), registry))
        };
        let result = commit_all();
        self.mirror.notices.drain(..).for_each(notify);
        result
    }

    /// Due after a packet's blobs.
    #[inline]
    pub(crate) fn commit_held_back(
        &mut self,
        registry: &Registry,
        notify: &mut impl FnMut(Notice),
    ) -> Result<(), DisconnectReason> {
        while let Some(despawn) = self.held_back.pop() {
            self.mirror.commit_despawn(&despawn, registry)?;
            self.mirror.notices.drain(..).for_each(&mut *notify);
        }
        Ok(())
    }

    /// Reads and stores a snapshot. Its parts have been acknowledged, so it cannot be refused like a packet.
    pub(crate) fn apply_snapshot(
        &mut self,
        payload: &Payload,
        parser: &mut Parser<'_>,
        notify: &mut impl FnMut(Notice),
    ) -> Result<(), DisconnectReason> {
        self.staged.clear();
        parser.trail.claim(0, || Step::InSnapshot(true));
        parser.trail.rewind();
        let read = self.reader(parser).read_snapshot(payload);
        parser.trail.claim(0, || Step::InSnapshot(false));
        match (read, self.staged.suspect.take()) {
            (Ok(()), _) => self.commit(&[], parser.registry, notify),
            (Err(error), Some((_, field))) => Err(DisconnectReason::Undecodable { field, cause: error.to_string() }),
            (Err(_), None) => Err(DisconnectReason::Violation(Violation::BrokenObject)),
        }
    }
}
