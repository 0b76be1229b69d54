//! What one connection is told of its input in each tick, and its counters.

use std::collections::VecDeque;

use netblob_core::ObjectId;

use super::answers::{Answers, Whereabouts};
use super::pawns::Taken;
use crate::connection::Outcome;
use crate::packet::journal::Journal;
use crate::packet::section::Section;
use crate::packet::writer::Packet;
use crate::replication::{Outbound, Published};
use crate::stats::Stats;
use crate::steering::format::report::{Note, Summary, Totals};
use crate::steering::spans::Spans;
use crate::steering::value::SpawnKey;
use crate::tick::Tick;

/// The totals go out once in this many ticks.
const TOTALS_EVERY: u64 = 8;

/// The most notes in one tick on objects that the client predicts and does not steer. More take turns.
const MOST_PREDICTED_NOTES: usize = 32;

/// The bits that answers may take in a packet without a report. What is left holds any blob that travels whole.
const RIDING_ANSWER_BITS: usize = 512;

pub(crate) struct Reporter {
    spans: Spans,
    tick: Tick,
    /// This tick's notes that have not been written, last first, and the pawns whose state has not.
    notes: Vec<Note>,
    pawns: Vec<ObjectId>,
    predicted: Vec<ObjectId>,
    is_due: bool,
    has_all_answers: bool,
    answers: Answers,
    /// Reports go on until the client has one from this tick or later, which settles all its presses and keys.
    report_until: Option<Tick>,
    /// The packets that have such a report.
    last_reports: Journal<()>,
    /// The ticks of the presses that reached the game, and that are not in the totals yet.
    presses: VecDeque<Tick>,
    totals: Totals,
    refused: u64,
    views_limited: u64,
}

/// What the server's tick and the game's calls tell it.
impl Reporter {
    pub(crate) fn new(spans: Spans) -> Self {
        Self {
            spans,
            tick: Tick::default(),
            notes: Vec::new(),
            pawns: Vec::new(),
            predicted: Vec::new(),
            is_due: false,
            has_all_answers: false,
            answers: Answers::default(),
            report_until: None,
            last_reports: Journal::default(),
            presses: VecDeque::new(),
            totals: Totals::default(),
            refused: 0,
            views_limited: 0,
        }
    }

    pub(crate) fn on_taken<I>(&mut self, taken: &Taken<I>) {
        self.totals.missed += u64::from(taken.input.missed);
        self.views_limited += u64::from(taken.input.view_was_limited && !taken.input.missed);
        if taken.has_press {
            self.presses.push_back(taken.input.tick);
        }
    }

    pub(crate) fn on_refused(&mut self, inputs: u64) {
        self.refused += inputs;
        // A press among them has to be counted as lost, also if this client steers nothing.
        if inputs > 0 {
            self.prolong_reports();
        }
    }

    fn prolong_reports(&mut self) {
        self.report_until = Some(self.tick + self.spans.ahead + self.spans.late);
    }

    /// False if the key has been used.
    pub(crate) fn add_answer(&mut self, key: SpawnKey, object: ObjectId) -> bool {
        self.answers.add(key, object)
    }

    pub(crate) fn add_to(&self, stats: &mut Stats) {
        stats.inputs_missed = self.totals.missed;
        stats.inputs_refused = self.refused;
        stats.views_limited = self.views_limited;
    }

    pub(crate) fn begin_report(&mut self, tick: Tick) {
        self.tick = tick;
        self.notes.clear();
        self.pawns.clear();
        self.predicted.clear();
    }

    pub(crate) fn add_pawn(&mut self, note: Note) {
        self.prolong_reports();
        self.notes.push(note);
        self.pawns.push(note.root);
    }

    pub(crate) fn add_predicted(&mut self, root: ObjectId) {
        self.predicted.push(root);
    }

    pub(crate) fn end_report(&mut self, outbound: &Outbound, world: &Published) {
        let (tick, settled) = (self.tick, self.tick - self.spans.late);
        let unsettled = self.presses.len();
        self.presses.retain(|&pressed| pressed > settled);
        self.totals.presses += (unsettled - self.presses.len()) as u64;
        self.answers.end_tick(settled, |object| match outbound.awaited_root(object, world) {
            Some(_) => Whereabouts::OnItsWay,
            None if outbound.holds(object, world) => Whereabouts::Arrived,
            None => Whereabouts::Gone,
        });

        let start = (tick.0 as usize).wrapping_mul(MOST_PREDICTED_NOTES) % self.predicted.len().max(1);
        self.predicted.rotate_left(start);
        self.notes.extend(self.predicted.iter().take(MOST_PREDICTED_NOTES).map(|&root| Note::of(root)));
        self.notes.retain_mut(|note| {
            note.is_current = outbound.is_current(note.root, world);
            note.teleported = outbound.seen_teleport(note.root, world).filter(|&at| tick - at < self.spans.kept);
            outbound.holds(note.root, world)
        });
        self.notes.reverse();
        self.is_due = self.report_until.is_some() || !self.notes.is_empty() || !self.answers.is_empty();
    }
}

/// What the scheduler asks, and what becomes of packets.
impl Reporter {
    pub(crate) fn is_due(&self) -> bool {
        self.is_due
    }

    /// Due at the start of every packet that may have objects in it.
    pub(crate) fn write_answers(&mut self, packet: &mut Packet<'_>, with_report: bool) {
        let bits = if with_report { packet.room() / 2 } else { RIDING_ANSWER_BITS };
        self.has_all_answers = self.answers.write(packet, bits, self.tick);
    }

    /// Writes the report and the pawns' states. What does not fit stays due.
    pub(crate) fn write(&mut self, packet: &mut Packet<'_>, outbound: &mut Outbound, world: &Published) {
        if !self.write_report(packet) {
            self.is_due = packet.has_content();
            return;
        }
        while self.pawns.pop_if(|pawn| outbound.write_pawn(*pawn, packet, world)).is_some() {}
        self.is_due = !self.pawns.is_empty();
    }

    /// Says whether all notes fitted.
    fn write_report(&mut self, packet: &mut Packet<'_>) -> bool {
        let is_last = self.report_until.is_some_and(|until| self.tick >= until);
        let totals = (is_last || self.tick.0.is_multiple_of(TOTALS_EVERY)).then_some(self.totals);
        let undo = packet.begin_item();
        packet.begin_list(Section::InputReport);
        Summary { has_all_answers: self.has_all_answers, totals }.write(&mut packet.w);
        if !packet.end_item(undo, 0) {
            return false;
        }
        if is_last && self.has_all_answers {
            self.last_reports.push(());
        }
        while let Some(note) = self.notes.last() {
            let undo = packet.begin_item();
            packet.w.write_bool(true);
            note.write(&mut packet.w, self.tick);
            if !packet.end_item(undo, 0) {
                return false;
            }
            self.notes.pop();
        }
        true
    }

    /// Due after each attempt at a packet, with its number if one was sent.
    pub(crate) fn end_packet(&mut self, sequence: Option<u64>) {
        self.answers.end_packet(sequence);
        sequence.inspect(|&sequence| self.last_reports.seal(sequence));
    }

    pub(crate) fn on_fate(&mut self, Outcome { sequence, clock, fate }: Outcome) {
        if fate.delivered() {
            self.answers.on_delivered(sequence);
            if self.last_reports.items(sequence).next().is_some() {
                self.report_until.take_if(|until| *until <= clock.tick);
            }
        }
    }

    pub(crate) fn forget_before(&mut self, oldest: u64) {
        self.answers.forget_before(oldest);
        self.last_reports.forget_before(oldest);
    }
}
