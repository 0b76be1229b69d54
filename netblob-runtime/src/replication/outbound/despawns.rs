//! The despawns that one connection has yet to acknowledge, each with its object's last visible state.

use std::collections::VecDeque;

use netblob_core::BitWriter;

use super::records::Record;
use crate::map::Map;
use crate::packet::codes::LENGTH_ORDER;
use crate::packet::journal::{Fate, Journal};
use crate::packet::section::Section;
use crate::packet::writer::{Packet, TurnEnd};
use crate::replication::format::record::REPLICA_ORDER;
use crate::replication::handle::DespawnReason;
use crate::replication::ids::ReplicaId;
use crate::replication::published::Published;
use crate::tick::{Clock, Tick};

pub(super) struct Despawn {
    pub(super) reason: DespawnReason,
    /// When it happened.
    pub(super) clock: Clock,
    /// Unless the client has that state already.
    pub(super) last_state: Option<Box<(Clock, Record)>>,
}

impl Despawn {
    /// Writes all up to the last state's exports, which a packet and a snapshot carry differently.
    pub(super) fn write_head(&self, id: ReplicaId, w: &mut BitWriter<'_>, now: Clock, world: &Published) {
        w.write_golomb(id.index() as u64, REPLICA_ORDER);
        w.write_bool(self.reason == DespawnReason::Irrelevant);
        world.time_code.write_earlier(w, self.clock, now);
        w.write_bool(self.last_state.is_some());
        if let Some((clock, record)) = self.last_state.as_deref() {
            world.time_code.write_earlier(w, *clock, self.clock);
            record.head.write(w, &mut world.context(clock.tick));
        }
    }

    /// The last state comes with its length, for a client that no longer knows the object's type.
    pub(super) fn write_body(&self, w: &mut BitWriter<'_>) {
        if let Some(record) = self.record() {
            w.write_golomb(record.body.bit_len() as u64, LENGTH_ORDER);
            record.body.write(w);
        }
    }

    pub(super) fn record(&self) -> Option<&Record> {
        self.last_state.as_deref().map(|(_, record)| record)
    }
}

#[derive(Default)]
pub(super) struct Despawns {
    pending: Map<ReplicaId, Despawn>,
    /// Those whose objects have come back in this tick, and may yet leave before it shows them.
    cancelled: Map<ReplicaId, Despawn>,
    /// Those that wait for a packet, with their ticks, which tell them from later despawns of the same number.
    queue: VecDeque<(ReplicaId, Tick)>,
    sent: Journal<(ReplicaId, Tick)>,
    /// The last tick could not send all that waited.
    is_behind: bool,
    was_waiting: bool,
}

impl Despawns {
    /// Notes a despawn. It is not sent until it is [queued](Self::queue).
    pub(super) fn add(&mut self, id: ReplicaId, despawn: Despawn) {
        self.pending.insert(id, despawn);
    }

    pub(super) fn get_mut(&mut self, id: ReplicaId) -> Option<&mut Despawn> {
        self.pending.get_mut(&id)
    }

    pub(super) fn queue(&mut self, id: ReplicaId) {
        self.queue.extend(self.pending.get(&id).map(|despawn| (id, despawn.clock.tick)));
    }

    /// The object has come back.
    pub(super) fn cancel(&mut self, id: ReplicaId) {
        self.cancelled.extend(self.pending.remove_entry(&id));
    }

    pub(super) fn take_cancelled(&mut self, id: ReplicaId) -> Option<Despawn> {
        self.cancelled.remove(&id)
    }

    fn is_pending(&self, id: ReplicaId, tick: Tick) -> bool {
        self.pending.get(&id).is_some_and(|despawn| despawn.clock.tick == tick)
    }

    /// Says whether that despawn was still pending.
    pub(super) fn on_delivered(&mut self, id: ReplicaId, tick: Tick) -> bool {
        self.is_pending(id, tick) && self.pending.remove(&id).is_some()
    }

    #[inline]
    pub(super) fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// While this holds no new object is sent, each of which would come to need a despawn too.
    #[inline]
    pub(super) fn is_behind(&self) -> bool {
        self.is_behind && !self.queue.is_empty()
    }

    /// Due before a tick adds its own despawns.
    #[inline]
    pub(super) fn begin_tick(&mut self) {
        self.is_behind = std::mem::replace(&mut self.was_waiting, true) && !self.queue.is_empty();
    }

    #[inline]
    pub(super) fn end_tick(&mut self) {
        if !self.cancelled.is_empty() {
            self.cancelled.clear();
        }
    }

    pub(super) fn write(&mut self, packet: &mut Packet<'_>, turn_end: usize, world: &Published) -> TurnEnd {
        let mut is_first = true;
        while let Some(&(id, tick)) = self.queue.front() {
            if let Some(despawn) = self.pending.get(&id).filter(|despawn| despawn.clock.tick == tick) {
                if !packet.turn_goes_on(turn_end) {
                    return TurnEnd::More;
                }
                let undo = packet.begin_item();
                match std::mem::take(&mut is_first) {
                    true => packet.begin_list(Section::Despawns),
                    false => packet.w.write_bool(true),
                }
                despawn.write_head(id, &mut packet.w, world.clock, world);
                if let Some(record) = despawn.record().filter(|record| record.head.has_exports) {
                    packet.write_exports(record.body.exports());
                }
                despawn.write_body(&mut packet.w);
                if !packet.end_item(undo, 0) {
                    return TurnEnd::PacketFull;
                }
                self.sent.push((id, tick));
            }
            self.queue.pop_front();
        }
        self.was_waiting = false;
        TurnEnd::Done
    }

    /// Those in the packet being written.
    pub(super) fn in_packet(&self) -> impl Iterator<Item = ReplicaId> {
        self.sent.unsealed().map(|&(id, _)| id)
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self, sequence: u64) {
        self.sent.seal(sequence);
    }

    /// `done` is told of each despawn that the client has now acknowledged.
    #[inline]
    pub(super) fn on_fate(&mut self, sequence: u64, fate: Fate, mut done: impl FnMut(ReplicaId)) {
        if self.sent.is_empty() {
            return;
        }
        let sent = std::mem::take(&mut self.sent);
        for &(id, tick) in sent.items(sequence) {
            match fate {
                Fate::Lost if self.is_pending(id, tick) => self.queue.push_front((id, tick)),
                Fate::Delivered | Fate::Late if self.on_delivered(id, tick) => done(id),
                _ => {}
            }
        }
        self.sent = sent;
    }

    #[inline]
    pub(super) fn forget_before(&mut self, oldest: u64) {
        self.sent.forget_before(oldest);
    }
}
