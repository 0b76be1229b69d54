//! The answers to one client's spawn keys, until it has both them and their objects.
//!
//! An answer rides in every packet until one of them is acknowledged. So no packet brings the object without its key.

use std::collections::BTreeMap;

use netblob_core::ObjectId;

use crate::packet::journal::Journal;
use crate::packet::section::Section;
use crate::packet::writer::Packet;
use crate::steering::format::report::write_answer;
use crate::steering::value::SpawnKey;
use crate::tick::Tick;

struct Answer {
    /// `None` once it is gone.
    object: Option<ObjectId>,
    /// A tick has published the spawn.
    is_published: bool,
    is_acknowledged: bool,
    has_arrived: bool,
}

/// Where a spawned object stands for the client.
pub(super) enum Whereabouts {
    OnItsWay,
    Arrived,
    Gone,
}

#[derive(Default)]
pub(super) struct Answers {
    answers: BTreeMap<SpawnKey, Answer>,
    sent: Journal<(SpawnKey, Option<ObjectId>)>,
    /// The journal before the packet being written, which may come to nothing.
    unsealed_from: Option<usize>,
}

impl Answers {
    /// False if the key has been used.
    pub(super) fn add(&mut self, key: SpawnKey, object: ObjectId) -> bool {
        let is_new = !self.answers.contains_key(&key);
        let answer = Answer { object: Some(object), is_published: false, is_acknowledged: false, has_arrived: false };
        self.answers.entry(key).or_insert(answer);
        is_new
    }

    pub(super) fn is_empty(&self) -> bool {
        self.answers.is_empty()
    }

    /// Keys up to `settled` can no longer be used, so those that are done with need not be remembered.
    pub(super) fn end_tick(&mut self, settled: Tick, whereabouts: impl Fn(ObjectId) -> Whereabouts) {
        self.answers.retain(|key, answer| {
            answer.is_published = true;
            let is_settled = answer.has_arrived && answer.is_acknowledged;
            match answer.object.filter(|_| !is_settled).map(&whereabouts) {
                Some(Whereabouts::Gone) => (answer.object, answer.is_acknowledged) = (None, false),
                Some(Whereabouts::Arrived) => answer.has_arrived = true,
                Some(Whereabouts::OnItsWay) | None => {}
            }
            let is_done = answer.is_acknowledged && (answer.has_arrived || answer.object.is_none());
            !is_done || key.tick > settled
        });
    }

    /// Starts a packet with up to `bits` of answers, which are no reason to send it. Says whether all of them fitted.
    pub(super) fn write(&mut self, packet: &mut Packet<'_>, bits: usize, now: Tick) -> bool {
        let start = *self.unsealed_from.get_or_insert(self.sent.checkpoint());
        self.sent.rollback(start);
        let spare = packet.room().saturating_sub(bits);
        let owed = self.answers.iter().filter(|(_, answer)| answer.is_published && !answer.is_acknowledged);
        for (index, (&key, answer)) in owed.enumerate() {
            let undo = packet.begin_item();
            match index {
                0 => packet.begin_list(Section::SpawnAnswers),
                _ => packet.w.write_bool(true),
            }
            write_answer(&mut packet.w, key, answer.object, now);
            if packet.room() <= spare {
                packet.undo(undo);
                return false;
            }
            self.sent.push((key, answer.object));
        }
        true
    }

    /// Due when a packet that was begun has been sent, or has been given up.
    pub(super) fn end_packet(&mut self, sequence: Option<u64>) {
        match (self.unsealed_from.take(), sequence) {
            (Some(_), Some(sequence)) => self.sent.seal(sequence),
            (Some(start), None) => self.sent.rollback(start),
            (None, _) => {}
        }
    }

    pub(super) fn on_delivered(&mut self, sequence: u64) {
        for (key, object) in self.sent.items(sequence) {
            if let Some(answer) = self.answers.get_mut(key).filter(|answer| answer.object == *object) {
                answer.is_acknowledged = true;
            }
        }
    }

    pub(super) fn forget_before(&mut self, oldest: u64) {
        self.sent.forget_before(oldest);
    }
}
