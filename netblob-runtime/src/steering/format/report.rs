//! What the server tells a client that steers: how its inputs arrive, and what became of its spawn keys.

use netblob_core::internal::{unzigzag, zigzag};
use netblob_core::{BitReader, BitWriter, ObjectId};

use crate::packet::codes::{self, Parsed};
use crate::steering::value::SpawnKey;
use crate::tick::Tick;

const AGE_ORDER: u32 = 3;

/// The start of a tick's report.
#[derive(Clone, Copy, Default)]
pub(in crate::steering) struct Summary {
    /// This packet has every answer that the client has not acknowledged. So an old key without one was not used.
    pub(in crate::steering) has_all_answers: bool,
    pub(in crate::steering) totals: Option<Totals>,
}

/// Counts since the connection began.
#[derive(Clone, Copy, Default)]
pub(in crate::steering) struct Totals {
    pub(in crate::steering) missed: u64,
    /// The presses that reached the game, of the ticks for which no more can.
    pub(in crate::steering) presses: u64,
}

/// A report's word on one root that the client steers or predicts.
#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub(in crate::steering) root: ObjectId,
    /// The client has acknowledged the state that it has in this tick.
    pub(in crate::steering) is_current: bool,
    pub(in crate::steering) teleported: Option<Tick>,
    /// The newest input that the server had when this tick took its own.
    pub(in crate::steering) newest_input: Option<Tick>,
    /// The last tick that went otherwise than the client's input said.
    pub(in crate::steering) last_missed: Option<Tick>,
}

impl Summary {
    pub(in crate::steering) fn write(self, w: &mut BitWriter<'_>) {
        w.write_bool(self.has_all_answers);
        codes::write_option(w, self.totals, |w, totals| {
            w.write_golomb(totals.missed, 0);
            w.write_golomb(totals.presses, 0);
        });
    }

    fn read(r: &mut BitReader<'_>) -> Parsed<Self> {
        let totals = |r: &mut BitReader<'_>| Ok(Totals { missed: r.read_golomb(0)?, presses: r.read_golomb(0)? });
        Ok(Self { has_all_answers: r.read_bool()?, totals: codes::read_option(r, totals)? })
    }
}

impl Note {
    /// One that says nothing yet.
    pub(crate) fn of(root: ObjectId) -> Self {
        Self { root, is_current: false, teleported: None, newest_input: None, last_missed: None }
    }

    pub(in crate::steering) fn write(self, w: &mut BitWriter<'_>, now: Tick) {
        codes::write_id(w, self.root);
        w.write_bool(self.is_current);
        let earliness = self.newest_input.map(|tick| zigzag(tick.0.wrapping_sub(now.0) as i64));
        codes::write_option(w, earliness, |w, earliness| w.write_golomb(earliness, 2));
        for tick in [self.teleported, self.last_missed] {
            codes::write_option(w, tick, |w, tick| w.write_golomb(now - tick, AGE_ORDER));
        }
    }

    fn read(r: &mut BitReader<'_>, now: Tick) -> Parsed<Self> {
        let newest = |r: &mut BitReader<'_>| Ok(Tick(now.0.saturating_add_signed(unzigzag(r.read_golomb(2)?))));
        let past = |r: &mut BitReader<'_>| Ok(now - r.read_golomb(AGE_ORDER)?);
        Ok(Self {
            root: codes::read_id(r)?,
            is_current: r.read_bool()?,
            newest_input: codes::read_option(r, newest)?,
            teleported: codes::read_option(r, past)?,
            last_missed: codes::read_option(r, past)?,
        })
    }
}

/// Writes the object that a key has spawned, or `None` if that is gone.
pub(in crate::steering) fn write_answer(w: &mut BitWriter<'_>, key: SpawnKey, object: Option<ObjectId>, now: Tick) {
    codes::write_id(w, key.pawn);
    w.write_golomb(now - key.tick, AGE_ORDER);
    w.write_golomb(key.number.into(), 0);
    codes::write_option(w, object, codes::write_id);
}

/// What the packet being read says of input.
#[derive(Default)]
pub(crate) struct Feedback {
    pub(in crate::steering) summary: Option<Summary>,
    pub(in crate::steering) notes: Vec<Note>,
    pub(in crate::steering) answers: Vec<(SpawnKey, Option<ObjectId>)>,
}

impl Feedback {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.summary = None;
        self.notes.clear();
        self.answers.clear();
    }

    pub(crate) fn read_report(&mut self, r: &mut BitReader<'_>, now: Tick) -> Parsed<()> {
        self.summary = Some(Summary::read(r)?);
        while r.read_bool()? {
            self.notes.push(Note::read(r, now)?);
        }
        Ok(())
    }

    pub(crate) fn read_answers(&mut self, r: &mut BitReader<'_>, now: Tick) -> Parsed<()> {
        loop {
            let (pawn, tick) = (codes::read_id(r)?, now - r.read_golomb(AGE_ORDER)?);
            let number = codes::read_at_most(r, 0, u8::MAX.into(), "a spawn key's number is too large")? as u8;
            self.answers.push((SpawnKey { tick, pawn, number }, codes::read_option(r, codes::read_id)?));
            if !r.read_bool()? {
                return Ok(());
            }
        }
    }
}
