//! The client's side of input: the `lead` runs ticks, each `pawn` gives them an input, and reports come back.

mod keys;
mod lead;
mod pawn;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use netblob_core::internal::{self, Scratch, State};
use netblob_core::{ObjectId, Replicated};

pub(crate) use lead::Outlook;

use super::format::chain::ChainWriter;
use super::format::report::{Feedback, Note, Totals};
use super::log::Log;
use super::spans::Spans;
use super::value::{Input, SpawnAnswer, SpawnKey};
use crate::error::Error;
use crate::packet::writer::Packet;
use crate::registry::Registry;
use crate::replication::Mirror;
use crate::stats::Stats;
use crate::tick::{ServerTime, Tick};
use keys::Keys;
use lead::Lead;
use pawn::Pawn;

/// For how long an answer to a spawn key can be asked for.
const ANSWERS_KEPT: Duration = Duration::from_secs(30);

/// What reports have said of one root.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reported {
    /// The newest tick at which the client's state of it was the server's.
    pub(crate) current: Option<Tick>,
    pub(crate) teleported: Option<Tick>,
    last_missed: Option<Tick>,
    /// The tick of the newest report.
    noted: Tick,
}

pub(crate) struct Steering {
    pub(crate) spans: Spans,
    lead: Lead,
    /// The last tick whose inputs are fixed. A pawn that is new since then starts with the next.
    sealed: Tick,
    pawns: BTreeMap<ObjectId, Pawn>,
    reported: BTreeMap<ObjectId, Reported>,
    keys: Keys,
    /// The ticks of the presses that the server has not accounted for, and how many there were before those.
    presses: VecDeque<Tick>,
    presses_settled: u64,
    totals: Totals,
    writer: ChainWriter,
    work: State,
    scratch: Scratch,
}

/// The game's calls.
impl Steering {
    pub(crate) fn new(spans: Spans) -> Self {
        Self {
            spans,
            lead: Lead::new(spans),
            sealed: Tick::default(),
            pawns: BTreeMap::new(),
            reported: BTreeMap::new(),
            keys: Keys::default(),
            presses: VecDeque::new(),
            presses_settled: 0,
            totals: Totals::default(),
            writer: ChainWriter::default(),
            work: State::default(),
            scratch: Scratch::default(),
        }
    }

    pub(crate) fn set<I: Replicated>(
        &mut self,
        id: ObjectId,
        value: &I,
        view: Option<ServerTime>,
        registry: &Registry,
    ) -> Result<(), Error> {
        let kind = registry.input_index::<I>()?;
        self.work.clone_from(&registry.inputs[kind].idle);
        internal::capture(value, None, &mut self.work, &mut self.scratch)?;
        enlist(&mut self.pawns, id, kind, registry).set(&self.work, view, &registry.inputs[kind]);
        Ok(())
    }

    pub(crate) fn poll_tick(&mut self, now: Duration, outlook: Outlook) -> Option<Tick> {
        self.seal();
        self.lead.poll(now, outlook)
    }

    /// Fixes every pawn's input for the last tick that was run.
    pub(crate) fn seal(&mut self) {
        let Some(tick) = self.lead.tick().filter(|&tick| tick > self.sealed) else { return };
        self.sealed = tick;
        let pressed = self.pawns.values_mut().map(|pawn| pawn.seal(tick, self.spans)).filter(|&has_press| has_press);
        self.presses.extend(pressed.map(|_| tick));
    }

    pub(crate) fn take<I: Replicated>(&mut self, id: ObjectId, registry: &Registry) -> Result<Input<I>, Error> {
        let tick = self.lead.tick().ok_or(Error::NoPredictedTick)?;
        if enlist(&mut self.pawns, id, registry.input_index::<I>()?, registry).seal(tick, self.spans) {
            self.presses.push_back(tick);
        }
        self.input_at(id, tick, registry)
    }

    pub(crate) fn input_at<I: Replicated>(
        &self,
        id: ObjectId,
        tick: Tick,
        registry: &Registry,
    ) -> Result<Input<I>, Error> {
        let (kind, empty) = (registry.input_index::<I>()?, Log::default());
        let log = self.pawns.get(&id).filter(|pawn| pawn.kind == kind).map_or(&empty, |pawn| &pawn.log);
        log.input_at(id, tick, &registry.inputs[kind], self.spans)
    }

    pub(crate) fn tick(&self) -> Option<Tick> {
        self.lead.tick()
    }

    /// How far the predicted time is on the way from the last tick to the next.
    pub(crate) fn fraction(&self, now: Duration) -> Option<f32> {
        let ticks = self.lead.time(now)? / self.spans.tick_length().as_secs_f64();
        Some((ticks - self.lead.tick()?.0 as f64).clamp(0.0, 1.0) as f32)
    }

    pub(crate) fn reported(&self, root: ObjectId) -> Reported {
        self.reported.get(&root).copied().unwrap_or_default()
    }

    /// The last tick that missed an input, or may have: a state of the `known` tick can arrive ahead of its report.
    pub(crate) fn last_missed(&self, known: Tick) -> Option<Tick> {
        let reports = self.pawns.keys().map(|&pawn| self.reported(pawn));
        reports.filter_map(|report| if report.noted < known { Some(known) } else { report.last_missed }).max()
    }

    pub(crate) fn spawn_answer(&self, key: SpawnKey) -> Option<SpawnAnswer> {
        self.keys.answer(key)
    }

    pub(crate) fn spawn_key(&self, object: ObjectId) -> Option<SpawnKey> {
        self.keys.key_of(object)
    }

    pub(crate) fn add_to(&self, stats: &mut Stats, now: Duration, server_time: Duration) {
        let lead = |time: f64| Duration::try_from_secs_f64(time - server_time.as_secs_f64()).unwrap_or_default();
        stats.input_lead = self.lead.time(now).map(lead);
        stats.inputs_missed = self.totals.missed;
        stats.presses_lost = self.presses_settled.saturating_sub(self.totals.presses);
    }
}

/// Packets.
impl Steering {
    pub(crate) fn is_due(&self) -> bool {
        self.pawns.values().any(Pawn::is_due)
    }

    /// Writes the inputs of as many pawns as fit.
    pub(crate) fn write(&mut self, packet: &mut Packet<'_>, now: Duration, registry: &Registry) {
        let timing = (self.lead.earliest_in_time(now), self.spans);
        let mut due = self.pawns.iter_mut().filter(|(_, pawn)| pawn.is_due());
        due.all(|(&id, pawn)| pawn.write(id, timing, &mut self.writer, packet, registry));
    }

    /// Takes in an accepted packet of this tick, whose objects are in the mirror.
    pub(crate) fn on_packet(&mut self, feedback: &Feedback, tick: Tick, now: Duration, mirror: &Mirror) {
        self.pawns.retain(|&id, _| mirror.owns(id));
        feedback.answers.iter().for_each(|&(key, object)| self.keys.add(key, object));
        self.keys.review(tick - self.spans.ticks_in(ANSWERS_KEPT), |id| mirror.holds(id));
        let Some(summary) = feedback.summary else { return };
        let settled = tick - self.spans.late;
        if summary.has_all_answers {
            self.keys.settle(settled);
        }
        if let Some(totals) = summary.totals {
            self.on_totals(totals, settled);
        }
        self.reported.retain(|&root, _| mirror.holds(root));
        feedback.notes.iter().filter(|note| mirror.holds(note.root)).for_each(|note| self.on_note(note, tick));
        if let Some(newest) = feedback.notes.iter().filter_map(|note| note.newest_input).max() {
            self.lead.on_report(tick, newest, now);
        }
    }

    /// The pawns have gone with their objects already. The ticks and the counters go on.
    pub(crate) fn on_resync(&mut self) {
        self.reported.clear();
        self.keys.clear(self.lead.tick());
    }

    fn on_totals(&mut self, totals: Totals, settled: Tick) {
        while self.presses.pop_front_if(|pressed| *pressed <= settled).is_some() {
            self.presses_settled += 1;
        }
        self.totals.missed = self.totals.missed.max(totals.missed);
        self.totals.presses = self.totals.presses.max(totals.presses);
    }

    fn on_note(&mut self, note: &Note, tick: Tick) {
        let reported = self.reported.entry(note.root).or_default();
        reported.current = reported.current.max(note.is_current.then_some(tick));
        reported.teleported = reported.teleported.max(note.teleported);
        reported.last_missed = reported.last_missed.max(note.last_missed);
        let before = reported.noted;
        reported.noted = before.max(tick);
        if let Some(pawn) = self.pawns.get_mut(&note.root) {
            // A report goes back only so far, and may leave a gap after the one before.
            let untold = Some(tick - self.spans.kept).filter(|&untold| untold > before);
            reported.last_missed = reported.last_missed.max(untold);
            pawn.on_report(tick, note.newest_input);
        }
    }
}

fn enlist<'a>(pawns: &'a mut BTreeMap<ObjectId, Pawn>, id: ObjectId, kind: usize, registry: &Registry) -> &'a mut Pawn {
    let pawn = pawns.entry(id).or_insert_with(|| Pawn::new(kind, registry));
    if pawn.kind != kind {
        *pawn = Pawn::new(kind, registry);
    }
    pawn
}
