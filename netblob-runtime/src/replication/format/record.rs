//! The object section of a packet from the server, down to the fields of one update.
//!
//! ```text
//! section  = 0 clock | 1 clock option(synced:1 (1 golomb6(replica) irrelevant:1)* 0) option(order record (1 record)* 0)
//! clock    = 1 tick:6 millis:10 | 0 golomb12(tick) golomb16(millis)
//! order    = 1 golomb0(k)       records ascend, each with golomb-k(replicas skipped)
//!          | 0                  each has golomb8(replica)
//! record   = position head [exports] body
//! head     = baseline (0 | 1 has_exports:1 has_members:1)
//! baseline = 1                  the newest version that the client has
//!          | 0 1                the same tick as the last baseline named in this packet
//!          | 0 0 1 golomb2(age in ticks)
//!          | 0 0 0 option(id type) owner:1 golomb0(audiences)         absolute; a spawn has the id
//! body     = fields [option(golomb0(count) id*) (1 id type fresh:1 fields)* 0]      the part in brackets if has_members
//! fields   = update [option(option(golomb0(ticks since rest)) option(golomb0(ticks since teleport)))]
//! snapshot = golomb12(tick) golomb16(millis) golomb8(replica) head body
//! ```
//!
//! A replica is a connection's own dense number for a root object. Motion notes follow an update that has an
//! `interpolate` field.

use netblob_core::internal::Code;
use netblob_core::{BitReader, BitWriter, ObjectId};

use super::view::View;
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};

pub(in crate::replication) const TICK_BITS: u32 = 6;
pub(in crate::replication) const MILLIS_BITS: u32 = 10;
const AGE_ORDER: u32 = 2;

#[derive(Clone, Copy)]
pub(in crate::replication) enum Baseline {
    Newest,
    Tick(u64),
    Absolute { spawn: Option<(ObjectId, usize)>, view: View },
}

impl Baseline {
    /// How a difference names the tick `acked`. If nothing was sent since, that is the client's newest version.
    #[inline(always)]
    pub(in crate::replication) fn at(acked: u64, is_settled: bool) -> Self {
        if is_settled { Self::Newest } else { Self::Tick(acked) }
    }
}

#[derive(Clone, Copy)]
pub(in crate::replication) struct Head {
    pub(in crate::replication) baseline: Baseline,
    pub(in crate::replication) has_exports: bool,
    pub(in crate::replication) has_members: bool,
}

/// What the heads of one packet have in common.
pub(in crate::replication) struct Context {
    pub(in crate::replication) tick: u64,
    pub(in crate::replication) types: usize,
    last_named: Option<u64>,
}

impl Context {
    pub(in crate::replication) fn new(tick: u64, types: usize) -> Self {
        Self { tick, types, last_named: None }
    }

    pub(in crate::replication) fn read_age(&self, r: &mut BitReader<'_>, order: u32) -> Parsed<u64> {
        Ok(self.tick - codes::read_at_most(r, order, self.tick, "an age reaches back past the first tick")?)
    }
}

impl Head {
    /// The bits that tell the kind of baseline, and the age that follows them, if one does.
    #[inline(always)]
    fn prefix(self, context: &mut Context) -> (Code, Option<u64>) {
        match self.baseline {
            Baseline::Newest => (Code::ONE, None),
            Baseline::Tick(tick) if context.last_named.replace(tick) == Some(tick) => (Code::new(0b10, 2), None),
            Baseline::Tick(tick) => (Code::new(0b100, 3), Some(context.tick - tick)),
            Baseline::Absolute { .. } => (Code::new(0, 3), None),
        }
    }

    #[inline(always)]
    fn extras(self) -> Code {
        match u64::from(self.has_exports) | u64::from(self.has_members) << 1 {
            0 => Code::new(0, 1),
            extras => Code::ONE.then(Code::new(extras, 2)),
        }
    }

    /// The whole head of a difference.
    #[inline(always)]
    pub(in crate::replication) fn code(self, context: &mut Context) -> Code {
        let (prefix, age) = self.prefix(context);
        age.map_or(prefix, |age| prefix.then(Code::golomb(age, AGE_ORDER))).then(self.extras())
    }

    pub(in crate::replication) fn write(self, w: &mut BitWriter<'_>, context: &mut Context) {
        let (prefix, age) = self.prefix(context);
        prefix.write(w);
        if let Some(age) = age {
            w.write_golomb(age, AGE_ORDER);
        }
        if let Baseline::Absolute { spawn, view } = self.baseline {
            codes::write_option(w, spawn, |w, (id, kind)| write_identity(w, id, kind, context.types));
            view.write(w);
        }
        self.extras().write(w);
    }

    #[inline]
    pub(in crate::replication) fn read(r: &mut BitReader<'_>, context: &mut Context) -> Parsed<Self> {
        let baseline = if r.read_bool()? {
            Baseline::Newest
        } else if r.read_bool()? {
            Baseline::Tick(context.last_named.ok_or(PacketError::Malformed("no baseline was named"))?)
        } else if r.read_bool()? {
            Baseline::Tick(*context.last_named.insert(context.read_age(r, AGE_ORDER)?))
        } else {
            Baseline::Absolute {
                spawn: codes::read_option(r, |r| read_identity(r, context.types))?,
                view: View::read(r)?,
            }
        };
        let extras = if r.read_bool()? { r.read_bits(2)? } else { 0 };
        Ok(Self { baseline, has_exports: extras & 1 != 0, has_members: extras & 2 != 0 })
    }
}

pub(in crate::replication) fn write_identity(w: &mut BitWriter<'_>, id: ObjectId, kind: usize, types: usize) {
    codes::write_id(w, id);
    codes::write_choice(w, kind, types);
}

pub(in crate::replication) fn read_identity(r: &mut BitReader<'_>, types: usize) -> Parsed<(ObjectId, usize)> {
    Ok((codes::read_id(r)?, codes::read_choice(r, types, "an unknown object type")?))
}

/// What the client must know to blend from its previous version to this one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::replication) struct Motion {
    /// The interpolated fields stood still until this tick.
    pub(in crate::replication) rested: Option<u64>,
    pub(in crate::replication) teleported: Option<u64>,
}

impl Motion {
    pub(in crate::replication) fn write(self, w: &mut BitWriter<'_>, tick: u64) {
        codes::write_option(w, (self != Self::default()).then_some([self.rested, self.teleported]), |w, notes| {
            for note in notes {
                codes::write_option(w, note, |w, at| w.write_golomb(tick - at, 0));
            }
        });
    }

    pub(in crate::replication) fn read(r: &mut BitReader<'_>, context: &Context) -> Parsed<Self> {
        let note = |r: &mut BitReader<'_>| codes::read_option(r, |r| context.read_age(r, 0));
        Ok(codes::read_option(r, |r| Ok(Self { rested: note(r)?, teleported: note(r)? }))?.unwrap_or_default())
    }
}
