//! Parses the object section of a packet against what the client holds, and changes nothing. `record` has the layout.

use std::collections::VecDeque;

use bitvec::vec::BitVec;
use netblob_core::internal::{self, Export, State};
use netblob_core::{BitReader, ObjectId};

use super::Mirror;
use super::staged::{Piece, Section, Update};
use crate::connection::WINDOW;
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};
use crate::packet::exports::Importer;
use crate::packet::payload::Payload;
use crate::packet::trail::{Step, Trail};
use crate::registry::Registry;
use crate::replication::format::record::{self, Baseline, Context, Head, MILLIS_BITS, Motion, TICK_BITS};
use crate::replication::handle::DespawnReason;
use crate::replication::world::history;
use crate::tick::Clock;

/// What is done with an update's fields.
#[derive(Clone, Copy)]
enum Mode {
    Read(Option<u64>),
    /// The client has a newer version.
    Skip(Option<u64>),
}

impl Mode {
    /// The tick that the fields are differences from.
    fn baseline(self) -> Option<u64> {
        let (Self::Read(baseline) | Self::Skip(baseline)) = self;
        baseline
    }
}

#[derive(Default)]
pub(crate) struct Reader {
    /// The clock of each packet in which it had moved on, by sequence number.
    clocks: VecDeque<(u64, Clock)>,
    pub(crate) section: Section,
    /// How many of its pieces are in use.
    pieces_len: usize,
    pub(crate) trail: Trail,
}

impl Reader {
    fn clear(&mut self) {
        (self.section.synced, self.pieces_len) = (false, 0);
        self.section.despawns.clear();
        self.section.updates.clear();
    }

    /// Returns false if the packet is too old to be understood.
    pub(crate) fn read_section(
        &mut self,
        r: &mut BitReader<'_>,
        sequence: u64,
        mirror: &Mirror,
        registry: &Registry,
        importer: &mut Importer,
    ) -> Parsed<bool> {
        self.clear();
        let present = r.read_bool()?;
        let Some(clock) = self.read_clock(r, sequence)? else { return Ok(false) };
        self.section.clock = clock;
        self.trail.mark(r, || Step::Clock(clock));
        if !present {
            return Ok(true);
        }
        if r.read_bool()? {
            self.section.synced = r.read_bool()?;
            self.trail.mark(r, || Step::Synced(self.section.synced));
            while r.read_bool()? {
                let local = codes::read_u32(r, 6)?;
                self.section
                    .despawns
                    .push((local, if r.read_bool()? { DespawnReason::Irrelevant } else { DespawnReason::Despawned }));
                self.trail
                    .mark(r, || Step::Despawn(mirror.slot(local).root.and_then(|id| Some((id, mirror.kind(id)?)))));
            }
        }
        if !r.read_bool()? {
            return Ok(true);
        }
        let gaps = codes::read_option(r, |r| codes::read_at_most(r, 0, 31, "the gaps' order is too high"))?;
        let mut context = Context::new(clock.tick, registry.objects.len());
        let mut after = 0;
        loop {
            let local = match gaps {
                Some(order) => codes::read_u32(r, order as u32)?.saturating_add(after),
                None => codes::read_u32(r, 8)?,
            };
            after = local.saturating_add(1);
            let head = Head::read(r, &mut context)?;
            let imports =
                if head.has_exports { self.trail.exports(r, |r| importer.read(r, usize::MAX))? } else { Vec::new() };
            if !self.read_body(r, (local, head, imports), &context, mirror, registry)? {
                return Ok(false);
            }
            if !r.read_bool()? {
                return Ok(true);
            }
        }
    }

    pub(crate) fn read_snapshot(&mut self, payload: &Payload, mirror: &Mirror, registry: &Registry) -> Parsed<()> {
        self.clear();
        let mut r = BitReader::new(payload.bytes());
        self.section.clock = codes::read_clock(&mut r)?;
        let local = codes::read_u32(&mut r, 8)?;
        let mut context = Context::new(self.section.clock.tick, registry.objects.len());
        let head = Head::read(&mut r, &mut context)?;
        if !self.read_body(&mut r, (local, head, payload.exports().to_vec()), &context, mirror, registry)? {
            return Err(PacketError::Malformed("a snapshot is about an object that is gone"));
        }
        Ok(r.finish()?)
    }

    /// A short clock counts up from one that the client has acknowledged, and any packet since that one will serve.
    fn read_clock(&self, r: &mut BitReader<'_>, sequence: u64) -> Parsed<Option<Clock>> {
        if !r.read_bool()? {
            return codes::read_clock(r).map(Some);
        }
        let Some(floor) = self.clock_before(sequence).1 else { return Ok(None) };
        let tick = codes::read_from(r, floor.tick, TICK_BITS)?;
        Ok(Some(Clock { tick, millis: codes::read_from(r, floor.millis, MILLIS_BITS)? }))
    }

    fn clock_before(&self, sequence: u64) -> (usize, Option<Clock>) {
        let at = self.clocks.partition_point(|&(other, _)| other < sequence);
        (at, at.checked_sub(1).map(|before| self.clocks[before].1))
    }

    /// Notes the clock of the packet that was just read, now that it has been accepted.
    pub(crate) fn keep_clock(&mut self, sequence: u64) {
        let (at, before) = self.clock_before(sequence);
        if before != Some(self.section.clock) {
            self.clocks.insert(at, (sequence, self.section.clock));
        }
        while self.clocks.get(1).is_some_and(|&(next, _)| next + WINDOW < sequence) {
            self.clocks.pop_front();
        }
    }

    /// Returns false if the replica's number no longer means what it did, so that the type is unknown.
    #[inline]
    fn read_body(
        &mut self,
        r: &mut BitReader<'_>,
        (local, head, imports): (u32, Head, Vec<Export>),
        context: &Context,
        mirror: &Mirror,
        registry: &Registry,
    ) -> Parsed<bool> {
        let slot = mirror.slot(local);
        let held = slot.root.filter(|_| slot.born <= context.tick).and_then(|id| Some((id, mirror.alive(id)?)));
        let (root, view, baseline) = match (head.baseline, held) {
            (Baseline::Absolute { spawn: Some(root), view }, _) => (root, view, None),
            (_, None) => return Ok(false),
            (Baseline::Absolute { view, .. }, Some((id, object))) => ((id, object.kind), view, None),
            (Baseline::Newest, Some((id, object))) => ((id, object.kind), object.view(), Some(slot.tick)),
            (Baseline::Tick(tick), Some((id, object))) => ((id, object.kind), object.view(), Some(tick)),
        };
        let is_spawn = matches!(head.baseline, Baseline::Absolute { spawn: Some(_), .. });
        let mode = if context.tick > slot.tick { Mode::Read(baseline) } else { Mode::Skip(baseline) };
        let (first, count) = (self.pieces_len, imports.len());
        r.set_imports(imports);

        self.read_fields(r, (root, is_spawn), mode, context, mirror, registry)?;
        let mut members = is_spawn.then(Vec::new);
        if head.has_members {
            if r.read_bool()? {
                members = Some((0..r.read_golomb(0)?).map(|_| codes::read_id(r)).collect::<Parsed<_>>()?);
            }
            while r.read_bool()? {
                let member = (record::read_identity(r, context.types)?, r.read_bool()?);
                self.read_fields(r, member, mode, context, mirror, registry)?;
            }
        }
        if r.take_imports().1 != count {
            return Err(PacketError::Malformed("an update leaves references or names unused"));
        }
        match mode {
            Mode::Read(_) => {
                self.section.updates.push(Update { local, view, baseline, members, pieces: first..self.pieces_len })
            }
            Mode::Skip(_) => self.pieces_len = first,
        }
        Ok(true)
    }

    /// A `fresh` object may be new to the client, so its fields are absolute.
    #[inline]
    fn read_fields(
        &mut self,
        r: &mut BitReader<'_>,
        ((id, kind), fresh): ((ObjectId, usize), bool),
        mode: Mode,
        context: &Context,
        mirror: &Mirror,
        registry: &Registry,
    ) -> Parsed<()> {
        if self.pieces_len == self.section.pieces.len() {
            self.section.pieces.push(Piece {
                id,
                kind,
                state: State::default(),
                mask: BitVec::new(),
                motion: Motion::default(),
            });
        }
        let piece = &mut self.section.pieces[self.pieces_len];
        self.pieces_len += 1;
        let (interpolates, plan) = (registry.objects[kind].interpolates, &registry.objects[kind].plan);
        self.trail.mark(r, || Step::Object { id, kind, baseline: mode.baseline().filter(|_| !fresh) });
        let mut seen = |handle, bits| self.trail.claim(bits, || Step::Field(handle));
        match (mode, mirror.alive(id).filter(|object| object.kind == kind)) {
            (Mode::Skip(baseline), _) => internal::skip_update(plan, baseline.is_some() && !fresh, &mut piece.mask, r)?,
            (Mode::Read(baseline), Some(object)) => {
                history::copy(&mut piece.state, &object.timeline.newest().state);
                let base = baseline.filter(|_| !fresh).map(|tick| object.timeline.at(tick));
                internal::read_update(plan, base, &mut piece.state, &mut piece.mask, r, &mut seen)?;
            }
            (Mode::Read(_), None) if fresh => {
                piece.state = plan.blank();
                internal::read_update(plan, None, &mut piece.state, &mut piece.mask, r, &mut seen)?;
            }
            (Mode::Read(_), None) => return Err(PacketError::Malformed("an update is about an unknown subobject")),
        }
        self.trail.mark(r, || Step::Update(matches!(mode, Mode::Read(_)).then(|| piece.state.clone())));
        let moves = interpolates && piece.mask.iter_ones().any(|handle| plan.fields()[handle].interpolate);
        (piece.id, piece.kind) = (id, kind);
        piece.motion = if moves { Motion::read(r, context)? } else { Motion::default() };
        self.trail.mark(r, || Step::Motion { rested: piece.motion.rested, teleported: piece.motion.teleported });
        Ok(())
    }
}
