//! Parses records and despawns against what the client holds, and changes nothing.
//!
//! The client does not choose a baseline: the record's head names a tick, or the newest version. [`Reader::read_body`]
//! turns that into a tick, and `Versions::at` finds the version that stands for it.

use netblob_core::internal::{self, Export, FieldSet, Indices, PlanField};
use netblob_core::{BitReader, ObjectId};

use super::references::resolve;
use super::staged::{Despawn, Members, Staged, Update};
use super::{Binding, Mirror, Mirrored};
use crate::error::PacketError;
use crate::packet::clock::TimeCode;
use crate::packet::codes::{self, LENGTH_ORDER, Parsed};
use crate::packet::payload::Payload;
use crate::packet::trail::{Parser, Step};
use crate::replication::format::dates::{self, Subject};
use crate::replication::format::record::{self, Baseline, Context, Head, Motion, REPLICA_ORDER};
use crate::replication::format::resolved::{self, Resolved};
use crate::replication::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use crate::tick::{Clock, Tick};

/// While records follow each other without gaps, the versions of this many objects are asked for at once, so that the
/// processor waits for all of them together.
const LOOKAHEAD: u32 = 16;

const UNKNOWN_MEMBER: PacketError = PacketError::Malformed("an update is about an unknown subobject");

/// What is done with an update's fields.
#[derive(Clone, Copy)]
struct Mode {
    /// The tick that they are differences from.
    baseline: Option<Tick>,
    /// The client has a newer version, so they are only passed.
    is_superseded: bool,
}

/// The object that some fields belong to.
#[derive(Clone, Copy)]
struct Holder<'a> {
    id: ObjectId,
    kind: usize,
    /// The client's copy, if it has a living one.
    held: Option<&'a Mirrored>,
}

/// A record up to its body. Its exports are in [`Staged::imports`].
struct Start {
    replica: ReplicaId,
    clock: Clock,
    head: Head,
}

enum Body {
    Read(Update),
    Superseded,
    /// The replica's number, or a subobject's position, no longer means what it did. So a type is unknown, and the body
    /// cannot be passed.
    Unknown,
}

pub(super) struct Reader<'a, 'b> {
    pub(super) mirror: &'a Mirror,
    pub(super) staged: &'a mut Staged,
    pub(super) parser: &'a mut Parser<'b>,
    pub(super) time_code: TimeCode,
    pub(super) is_dated: bool,
}

impl<'a> Reader<'a, '_> {
    fn context(&self, clock: Clock) -> Context {
        Context::new(clock.tick, self.parser.registry.objects.len(), self.is_dated)
    }

    /// Returns false if the packet is too old to be understood.
    pub(super) fn read_records(&mut self, r: &mut BitReader<'_>, clock: Clock) -> Parsed<bool> {
        let order = codes::read_at_most(r, 0, 31, "the gaps' order is too high")? as u32;
        let (mut context, mut after, mut asked_for) = (self.context(clock), 0, 0);
        loop {
            let number = codes::read_u32(r, order)?.saturating_add(after);
            after = number.saturating_add(1);
            let head = Head::read(r, &mut context)?;
            if order == 0 && number >= asked_for {
                asked_for = number.saturating_add(LOOKAHEAD);
                self.mirror.prefetch(number..asked_for, head.baseline);
            }
            self.read_imports(r, head, None)?;
            match self.read_body(r, Start { replica: ReplicaId::new(number as usize), clock, head })? {
                Body::Read(update) => self.staged.updates.push(update),
                Body::Superseded => {}
                Body::Unknown => return Ok(false),
            }
            if !r.read_bool()? {
                self.parser.trail.mark(r, || Step::End);
                return Ok(true);
            }
        }
    }

    pub(super) fn read_despawns(&mut self, r: &mut BitReader<'_>, clock: Clock) -> Parsed<()> {
        loop {
            self.read_despawn(r, clock, None)?;
            if !r.read_bool()? {
                self.parser.trail.mark(r, || Step::End);
                return Ok(());
            }
        }
    }

    /// Its exports are in the bits, unless they are given.
    fn read_despawn(&mut self, r: &mut BitReader<'_>, now: Clock, exports: Option<&[Export]>) -> Parsed<()> {
        let replica = ReplicaId::new(codes::read_u32(r, REPLICA_ORDER)? as usize);
        let reason = if r.read_bool()? { DespawnReason::Irrelevant } else { DespawnReason::Despawned };
        let clock = self.time_code.read_earlier(r, now)?;
        let has_state = r.read_bool()?;
        let held = self.mirror.held(replica, clock.tick);
        self.parser.trail.mark(r, || Step::Despawn(held.map(|(id, object)| (id, object.kind))));
        let last_state = if has_state { self.read_last_state(r, replica, clock, exports)? } else { None };
        self.staged.despawns.push(Despawn { replica, reason, clock, last_state });
        Ok(())
    }

    /// A last state never brings an object that the client does not hold.
    fn read_last_state(
        &mut self,
        r: &mut BitReader<'_>,
        replica: ReplicaId,
        despawned: Clock,
        exports: Option<&[Export]>,
    ) -> Parsed<Option<Update>> {
        let clock = self.time_code.read_earlier(r, despawned)?;
        let head = Head::read(r, &mut self.context(clock))?;
        self.read_imports(r, head, exports)?;
        let bits = codes::read_u32(r, LENGTH_ORDER)? as usize;
        let end = r.position().saturating_add(bits);
        let is_held = self.mirror.held(replica, clock.tick).is_some();
        match if is_held { self.read_body(r, Start { replica, clock, head })? } else { Body::Unknown } {
            Body::Unknown if r.position() <= end => {
                r.skip_bits(end - r.position())?;
                self.parser.trail.mark(r, || Step::Despawn(None));
                Ok(None)
            }
            _ if r.position() != end => Err(PacketError::Malformed("a last state has another length than it says")),
            Body::Read(update) => Ok(Some(update)),
            Body::Superseded | Body::Unknown => Ok(None),
        }
    }

    pub(super) fn read_snapshot(&mut self, payload: &Payload) -> Parsed<()> {
        let mut r = BitReader::new(payload.bytes());
        let clock = self.time_code.read_full(&mut r)?;
        if r.read_bool()? {
            self.read_despawn(&mut r, clock, Some(payload.exports()))?;
            return Ok(r.finish()?);
        }
        let replica = ReplicaId::new(codes::read_u32(&mut r, REPLICA_ORDER)? as usize);
        let head = Head::read(&mut r, &mut self.context(clock))?;
        self.read_imports(&mut r, head, Some(payload.exports()))?;
        match self.read_body(&mut r, Start { replica, clock, head })? {
            Body::Read(update) => self.staged.updates.push(update),
            Body::Superseded => {}
            // A despawn or a change of subobjects has overtaken it.
            Body::Unknown => return Ok(()),
        }
        Ok(r.finish()?)
    }

    /// A record's exports are in the bits, unless they are `given`.
    #[inline]
    fn read_imports(&mut self, r: &mut BitReader<'_>, head: Head, given: Option<&[Export]>) -> Parsed<()> {
        match given {
            Some(given) => given.clone_into(&mut self.staged.imports),
            None if head.has_exports => self.parser.exports_into(r, &mut self.staged.imports)?,
            None => self.staged.imports.clear(),
        }
        Ok(())
    }

    fn holder(&self, id: ObjectId, kind: usize) -> Holder<'a> {
        Holder { id, kind, held: self.mirror.alive(id).filter(|object| object.kind == kind) }
    }

    #[inline]
    fn read_body(&mut self, r: &mut BitReader<'_>, Start { replica, clock, head }: Start) -> Parsed<Body> {
        let Binding { tick: newest, members_changed, .. } = self.mirror.binding(replica);
        let held = self.mirror.held(replica, clock.tick);
        let held = held.map(|(id, object)| (Holder { id, kind: object.kind, held: Some(object) }, object.view()));
        let (root, view, baseline) = match (head.baseline, held) {
            (Baseline::Absolute { spawn: Some(spawn), view }, _) => (self.holder(spawn.id, spawn.kind), view, None),
            (_, None) => return Ok(Body::Unknown),
            (Baseline::Absolute { view, .. }, Some((root, _))) => (root, view, None),
            (Baseline::Newest, Some((root, view))) => (root, view, Some(newest)),
            (Baseline::Tick(tick), Some((root, view))) => (root, view, Some(tick)),
        };
        let entered = match head.baseline {
            Baseline::Absolute { spawn: Some(spawn), .. } => Some(spawn.entered),
            _ => None,
        };
        let mode = Mode { baseline, is_superseded: clock.tick <= newest };
        let (first, import_count) = (self.staged.pieces.len(), self.staged.imports.len());
        r.set_imports(std::mem::take(&mut self.staged.imports));

        self.read_fields(r, root, entered, mode, clock)?;
        let (mut members, mut last_removal) = (entered.map(|_| Members::Remaining(Vec::new())), clock.tick);
        if head.has_members && baseline.is_some() && r.read_bool()? {
            if clock.tick < members_changed {
                self.staged.imports = r.take_imports().0;
                self.staged.pieces.truncate(first);
                return Ok(Body::Unknown);
            }
            self.read_members_by_position(r, root, mode, clock)?;
        } else if head.has_members {
            if let Some(list) = codes::read_option(r, read_member_list)? {
                members = Some(list);
                last_removal = self.read_date(r, mode, clock)?.unwrap_or(clock.tick);
            }
            while r.read_bool()? {
                let (id, kind) = record::read_identity(r, self.parser.registry.objects.len())?;
                let member = self.holder(id, kind);
                let born = codes::read_option(r, |r| self.read_date(r, mode, clock))?;
                self.read_fields(r, member, born.map(|born| born.or(entered).unwrap_or(clock.tick)), mode, clock)?;
            }
        }
        let (imports, used) = r.take_imports();
        self.staged.imports = imports;
        if used != import_count {
            return Err(PacketError::Malformed("an update leaves references or names unused"));
        }
        while head.has_resolved
            && let Some(field) = resolved::read(r)?
        {
            self.parser.trail.mark(r, || Step::Resolved(field.targets.len()));
            if !mode.is_superseded {
                self.stage_resolved(&field, first)?;
            }
        }
        if mode.is_superseded {
            self.staged.pieces.truncate(first);
            return Ok(Body::Superseded);
        }
        let pieces = first..self.staged.pieces.len();
        Ok(Body::Read(Update { replica, clock, view, baseline, members, last_removal, pieces }))
    }

    #[inline]
    fn read_members_by_position(
        &mut self,
        r: &mut BitReader<'_>,
        root: Holder<'_>,
        mode: Mode,
        clock: Clock,
    ) -> Parsed<()> {
        let members = root.held.map_or(&[][..], |root| &root.members);
        let mut indices = Indices::new(members.len());
        while let Some(position) = indices.read(r)? {
            let id = members[position];
            let member = self.mirror.alive(id).ok_or(UNKNOWN_MEMBER)?;
            self.read_fields(r, Holder { id, kind: member.kind, held: Some(member) }, None, mode, clock)?;
        }
        Ok(())
    }

    /// When a subobject came or went, if the update says so.
    fn read_date(&self, r: &mut BitReader<'_>, mode: Mode, clock: Clock) -> Parsed<Option<Tick>> {
        (self.is_dated && mode.baseline.is_some()).then(|| self.context(clock).read_age(r, 0)).transpose()
    }

    /// An object that may be new to the client comes with the tick at which it was `born`, and has absolute fields.
    #[inline]
    fn read_fields(
        &mut self,
        r: &mut BitReader<'_>,
        Holder { id, kind, held }: Holder<'_>,
        born: Option<Tick>,
        mode: Mode,
        clock: Clock,
    ) -> Parsed<()> {
        let (context, may_be_new) = (self.context(clock), born.is_some());
        let Parser { registry, trail, .. } = &mut *self.parser;
        let (object_kind, baseline) = (&registry.objects[kind], mode.baseline.filter(|_| !may_be_new));
        let (piece, plan) = (self.staged.pieces.add(id, kind), &object_kind.plan);
        piece.born = born;
        trail.mark(r, || Step::Object { id, kind, baseline });
        let mut seen = |handle, bits| trail.claim(bits, || Step::Field(handle));
        let mask = &mut piece.mask;
        let read = match held {
            _ if mode.is_superseded => internal::skip_update(plan, baseline.is_some(), mask, r),
            Some(Mirrored { versions, .. }) => {
                piece.state.copy_from(versions.newest().state);
                let base = baseline.map(|tick| versions.at(tick).state);
                internal::read_update(plan, base, &mut piece.state, mask, r, &mut seen)
            }
            None if may_be_new => {
                piece.state = plan.blank();
                internal::read_update(plan, None, &mut piece.state, mask, r, &mut seen)
            }
            None => return Err(UNKNOWN_MEMBER),
        };
        if piece.mask.meets(&object_kind.fields_with_exports) {
            // A hand-written codec may have exports, for all that its type says.
            let sent = object_kind.fields_with_exports.handles().filter(|&handle| piece.mask.contains(handle));
            let named = read.as_ref().err().and_then(|error| error.field());
            let is_named = |field: &&PlanField| named.is_some_and(|name| field.name.ends_with(name));
            let likeliest = sent.map(|handle| &plan.fields()[handle]).max_by_key(is_named);
            self.staged.suspect = likeliest.map(|field| (id, field.site));
        }
        read?;
        trail.mark(r, || Step::Update((!mode.is_superseded).then(|| piece.state.clone())));
        if piece.mask.meets(&object_kind.interpolated_fields) {
            let Motion { rested, teleported } = *piece.motion.insert(Motion::read(r, &context)?);
            trail.mark(r, || Step::Motion { rested, teleported });
        }
        piece.is_dated = context.is_dated && baseline.is_some();
        if piece.is_dated && !piece.mask.is_empty() {
            let fields = piece.mask.handles().filter(|&handle| !plan.fields()[handle].interpolate);
            let subjects = fields.map(Subject::Field).chain(piece.motion.map(|_| Subject::Motion));
            dates::read(r, subjects, &context, &mut piece.dates)?;
            trail.mark(r, || Step::Dates);
        }
        Ok(())
    }

    /// Puts references into their holder's piece, which the update has from `first` on or else gets now.
    fn stage_resolved(&mut self, field: &Resolved, first: usize) -> Parsed<()> {
        const MISPLACED: PacketError = PacketError::Malformed("a resolved reference has no place");
        let pieces = &mut self.staged.pieces;
        let found = pieces.get_mut(first..pieces.len()).iter().rposition(|piece| piece.id == field.holder);
        let piece = match found {
            Some(at) => &mut pieces.get_mut(first..pieces.len())[at],
            None => {
                let object = self.mirror.alive(field.holder).ok_or(MISPLACED)?;
                let piece = pieces.add(field.holder, object.kind);
                piece.state.copy_from(object.versions.newest().state);
                piece.mask.clear();
                piece
            }
        };
        let place = &self.parser.registry.objects[piece.kind].plan.fields().get(field.handle).ok_or(MISPLACED)?.place;
        if resolve(&mut piece.state, place, &field.targets).ok_or(MISPLACED)? {
            piece.mask.set(field.handle, true);
            piece.is_dated = false;
        }
        Ok(())
    }
}

fn read_member_list(r: &mut BitReader<'_>) -> Parsed<Members> {
    let kind = if r.read_bool()? { Members::Gone } else { Members::Remaining };
    Ok(kind((0..r.read_golomb(0)?).map(|_| codes::read_id(r)).collect::<Parsed<_>>()?))
}
