//! The head of one object's update, and the notes that follow its fields.

use netblob_core::internal::Code;
use netblob_core::{BitReader, BitWriter, ObjectId};

use super::view::View;
use crate::error::PacketError;
use crate::packet::codes::{self, Parsed};
use crate::tick::Tick;

/// The orders of the codes for a replica's number where no other is near, and for the age of a baseline.
pub(crate) const REPLICA_ORDER: u32 = 6;
const AGE_ORDER: u32 = 2;

#[derive(Clone, Copy)]
pub(crate) enum Baseline {
    Newest,
    Tick(Tick),
    Absolute { spawn: Option<Spawn>, view: View },
}

#[derive(Clone, Copy)]
pub(crate) struct Spawn {
    pub(crate) id: ObjectId,
    pub(crate) kind: usize,
    /// The tick from which the connection could see it with these subobjects. It travels only if updates are dated.
    pub(crate) entered: Tick,
}

impl Spawn {
    fn write(self, w: &mut BitWriter<'_>, context: &Context) {
        write_identity(w, self.id, self.kind, context.types);
        if context.is_dated {
            w.write_golomb(context.tick - self.entered, 0);
        }
    }

    fn read(r: &mut BitReader<'_>, context: &Context) -> Parsed<Self> {
        let (id, kind) = read_identity(r, context.types)?;
        Ok(Self { id, kind, entered: if context.is_dated { context.read_age(r, 0)? } else { context.tick } })
    }
}

impl Baseline {
    /// How a difference names the tick `acked`. If nothing was sent since, that is the client's newest version.
    #[inline(always)]
    pub(crate) fn at(acked: Tick, is_settled: bool) -> Self {
        if is_settled { Self::Newest } else { Self::Tick(acked) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub(crate) baseline: Baseline,
    pub(crate) has_exports: bool,
    pub(crate) has_members: bool,
    /// References that had been withheld follow the body.
    pub(crate) has_resolved: bool,
}

/// What the heads of one section have in common.
pub(crate) struct Context {
    pub(crate) tick: Tick,
    pub(crate) types: usize,
    pub(crate) is_dated: bool,
    last_named: Option<Tick>,
}

impl Context {
    pub(crate) fn new(tick: Tick, types: usize, is_dated: bool) -> Self {
        Self { tick, types, is_dated, last_named: None }
    }

    pub(crate) fn read_age(&self, r: &mut BitReader<'_>, order: u32) -> Parsed<Tick> {
        Ok(Tick(self.tick.0 - codes::read_at_most(r, order, self.tick.0, "an age reaches back past the first tick")?))
    }
}

impl Head {
    /// The bits that tell the kind of baseline, and the age that follows them, if one does.
    #[inline(always)]
    fn prefix(self, context: &mut Context) -> (Code, Option<u64>) {
        match self.baseline {
            Baseline::Newest => (Code::ONE, None),
            Baseline::Tick(tick) if context.last_named.replace(tick) == Some(tick) => (Code::new(0b10, 2), None),
            Baseline::Tick(tick) => (Code::new(0b100, 3), Some(context.tick.0 - tick.0)),
            Baseline::Absolute { .. } => (Code::new(0, 3), None),
        }
    }

    #[inline(always)]
    fn extras(self) -> Code {
        match u64::from(self.has_exports) | u64::from(self.has_members) << 1 | u64::from(self.has_resolved) << 2 {
            0 => Code::new(0, 1),
            // A set flag with neither bit is free to announce resolved references.
            extras @ ..4 => Code::ONE.then(Code::new(extras, 2)),
            extras => Code::ONE.then(Code::new(0, 2)).then(Code::new(extras & 3, 2)),
        }
    }

    /// The whole head of a difference.
    #[inline(always)]
    pub(crate) fn code(self, context: &mut Context) -> Code {
        let (prefix, age) = self.prefix(context);
        age.map_or(prefix, |age| prefix.then(Code::golomb(age, AGE_ORDER))).then(self.extras())
    }

    pub(crate) fn write(self, w: &mut BitWriter<'_>, context: &mut Context) {
        let (prefix, age) = self.prefix(context);
        prefix.write(w);
        if let Some(age) = age {
            w.write_golomb(age, AGE_ORDER);
        }
        if let Baseline::Absolute { spawn, view } = self.baseline {
            codes::write_option(w, spawn, |w, spawn| spawn.write(w, context));
            view.write(w);
        }
        self.extras().write(w);
    }

    #[inline]
    pub(crate) fn read(r: &mut BitReader<'_>, context: &mut Context) -> Parsed<Self> {
        let baseline = if r.read_bool()? {
            Baseline::Newest
        } else if r.read_bool()? {
            Baseline::Tick(context.last_named.ok_or(PacketError::Malformed("no baseline was named in this section"))?)
        } else if r.read_bool()? {
            Baseline::Tick(*context.last_named.insert(context.read_age(r, AGE_ORDER)?))
        } else {
            Baseline::Absolute { spawn: codes::read_option(r, |r| Spawn::read(r, context))?, view: View::read(r)? }
        };
        let extras = match r.read_bool()? {
            false => 0,
            true => match r.read_bits(2)? {
                0 => r.read_bits(2)? | 4,
                extras => extras,
            },
        };
        Ok(Self { baseline, has_exports: extras & 1 != 0, has_members: extras & 2 != 0, has_resolved: extras & 4 != 0 })
    }
}

pub(crate) fn write_identity(w: &mut BitWriter<'_>, id: ObjectId, kind: usize, types: usize) {
    codes::write_id(w, id);
    codes::write_choice(w, kind, types);
}

pub(crate) fn read_identity(r: &mut BitReader<'_>, types: usize) -> Parsed<(ObjectId, usize)> {
    Ok((codes::read_id(r)?, codes::read_choice(r, types, "an unknown object type")?))
}

/// What the client must know to blend from its previous version to this one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Motion {
    /// The interpolated fields stood still until this tick.
    pub(crate) rested: Option<Tick>,
    pub(crate) teleported: Option<Tick>,
}

impl Motion {
    pub(crate) fn write(self, w: &mut BitWriter<'_>, tick: Tick) {
        codes::write_option(w, (self != Self::default()).then_some([self.rested, self.teleported]), |w, notes| {
            for note in notes {
                codes::write_option(w, note, |w, at| w.write_golomb(tick.0 - at.0, 0));
            }
        });
    }

    pub(crate) fn read(r: &mut BitReader<'_>, context: &Context) -> Parsed<Self> {
        let note = |r: &mut BitReader<'_>| codes::read_option(r, |r| context.read_age(r, 0));
        Ok(codes::read_option(r, |r| Ok(Self { rested: note(r)?, teleported: note(r)? }))?.unwrap_or_default())
    }
}
