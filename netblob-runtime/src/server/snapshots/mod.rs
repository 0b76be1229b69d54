//! Snapshots: an object's update or despawn that travels as a reliable blob. This is the one place that decides when one
//! is needed. There are three reasons:
//!
//! - A reliable or ordered attachment's target may not have reached the client.
//! - An update is too large for a packet.
//! - A despawn has to follow attachments that have not been delivered.
//!
//! ```text
//!                   its turn comes, or its target is about to go
//!   gate in a queue --------------------------------------------> snapshot in transit ---------> delivered
//!         |                                                       (a large one pauses its root,  (it is the baseline)
//!         +--> removed, if the client has that state by then       and pins its states)
//! ```
//!
//! A gate only holds a place, and is filled as late as it can be. So a waiting snapshot is always the newest, takes no
//! memory, and serves all the gates behind it.

mod in_transit;

use netblob_core::ObjectId;

pub(super) use in_transit::InTransit;

use crate::blob::{Gate, Position, QueueKey, Sender};
use crate::config::Config;
use crate::error::DisconnectReason;
use crate::packet::payload::Payload;
use crate::replication::{Departure, Outbound, Published, ReplicaId, Snapshot, SnapshotForm};
use crate::tick::Tick;
use in_transit::Awaited;

/// Waiting for an acknowledgement is better than sending a snapshot over this size that it would spare.
const WORTH_WAITING_FOR: usize = 8 * 1024;

/// One connection's objects and queues, brought together.
pub(super) struct Snapshots<'a> {
    pub(super) in_transit: &'a mut InTransit,
    pub(super) sender: &'a mut Sender,
    pub(super) outbound: &'a mut Outbound,
    pub(super) world: &'a Published,
    pub(super) config: &'a Config,
}

/// Gates.
impl Snapshots<'_> {
    /// Fills or removes a gate whose turn has come. False if it has to wait.
    pub(super) fn open_gate(&mut self, gate: Gate) -> bool {
        let (QueueKey::Attachments(root) | QueueKey::LargeUpdates(root)) = gate.key else { return false };
        if self.in_transit.has_failed() {
            return false;
        }
        let Some(replica) = self.outbound.find(root) else {
            self.sender.remove_gate(gate);
            return true;
        };
        if gate.key == QueueKey::LargeUpdates(root) {
            self.open_large_update(gate, replica, root);
        } else if self.is_served(gate, replica) {
            self.sender.remove_gate(gate);
        } else {
            let large_update = self.in_transit.large_update(root).filter(|&(_, size)| size > WORTH_WAITING_FOR);
            if gate.tick > self.world.clock.tick || large_update.is_some_and(|(tick, _)| tick >= gate.tick) {
                return false;
            }
            self.take_snapshot(gate, replica, SnapshotForm::Absolute);
        }
        true
    }

    fn is_served(&self, gate: Gate, replica: ReplicaId) -> bool {
        self.outbound.client_has(replica, gate.tick) || self.sender.snapshot_tick(gate.key) >= Some(gate.tick)
    }

    fn take_snapshot(&mut self, gate: Gate, replica: ReplicaId, form: SnapshotForm) {
        let Snapshot { tick, payload, pauses } = self.outbound.snapshot(replica, form, self.world);
        self.in_transit.add(gate.key, gate.position, Awaited::Snapshot { tick, pauses, size: payload.size() });
        self.fill(gate, tick, payload);
    }

    fn fill(&mut self, gate: Gate, tick: Tick, payload: Payload) {
        let limits = self.sender.limits();
        if payload.size() > limits.max_snapshot {
            self.in_transit.fail(DisconnectReason::ObjectTooLarge);
        } else if self.backlog() > limits.snapshot_backlog() {
            self.in_transit.fail(DisconnectReason::QueueOverflow);
        } else {
            self.sender.fill_gate(gate, tick, payload);
        }
    }

    fn backlog(&self) -> usize {
        self.sender.snapshot_bytes() + self.in_transit.departed_bytes()
    }

    /// Fills or removes the gates ahead of `end` that the published tick can serve, while it still shows their targets.
    fn settle_gates(&mut self, key: QueueKey, replica: ReplicaId, end: Option<Position>) {
        let is_due = |gate: &Gate| {
            end.is_none_or(|end| gate.position < end) && (gate.tick <= self.world.clock.tick || !gate.is_required)
        };
        for gate in self.sender.gates(key).filter(is_due).collect::<Vec<_>>() {
            if gate.is_required && !self.is_served(gate, replica) {
                self.take_snapshot(gate, replica, SnapshotForm::Absolute);
            } else {
                self.sender.remove_gate(gate);
            }
        }
    }
}

/// Updates that no packet can hold. A root has one at a time, and is paused from its gate on.
impl Snapshots<'_> {
    pub(super) fn begin_large_update(&mut self, replica: ReplicaId) {
        let root = self.outbound.root_id(replica);
        self.in_transit.on_large_update_begun(root, self.outbound.last_sent(replica));
        self.outbound.pause(replica);
        self.sender.push_gate(QueueKey::LargeUpdates(root), self.world.clock.tick, self.config);
    }

    fn open_large_update(&mut self, gate: Gate, replica: ReplicaId, root: ObjectId) {
        self.outbound.resume(replica);
        // A snapshot among the attachments may be about to do the job, or have done it, or a removal may forbid it.
        let is_needless = self.sender.gate_is_next(QueueKey::Attachments(root)) || self.is_served(gate, replica);
        if is_needless || self.outbound.is_paused(replica) {
            self.sender.remove_gate(gate);
        } else {
            self.take_snapshot(gate, replica, SnapshotForm::InPlaceOfUpdates);
        }
    }
}

/// Subobjects and roots that leave.
impl Snapshots<'_> {
    /// Due before the tick that removes a subobject. If it has undelivered attachments, no state without it may pass
    /// them.
    pub(super) fn before_removal(&mut self, replica: ReplicaId, member: ObjectId) {
        let key = QueueKey::Attachments(self.outbound.root_id(replica));
        let Some(last) = self.sender.last_undelivered(key, |target| target == member) else { return };
        self.settle_gates(key, replica, Some(last));
        // The state without it goes right behind them in the queue. A large one rather waits to be a difference, unless
        // pauses overlap, as those could hold the root for ever.
        if self.sender.gates(key).all(|gate| gate.is_required)
            && (self.outbound.is_paused(replica)
                || self.outbound.snapshot_size(replica, self.world) <= WORTH_WAITING_FOR)
        {
            self.sender.push_gate(key, self.world.clock.tick.next(), self.config);
        }
        self.pause_until(key, last, replica);
    }

    /// A root has come back, and its spawn must not pass the attachments of subobjects that it no longer has.
    pub(super) fn on_returned(&mut self, replica: ReplicaId) {
        let key = QueueKey::Attachments(self.outbound.root_id(replica));
        if let Some(last) = self.sender.last_undelivered(key, |target| !self.world.has(target)) {
            self.pause_until(key, last, replica);
        }
    }

    fn pause_until(&mut self, key: QueueKey, position: Position, replica: ReplicaId) {
        self.outbound.pause(replica);
        self.in_transit.add(key, position, Awaited::Attachment);
    }

    /// Due before the tick in which a root leaves.
    pub(super) fn before_departure(&mut self, departure: &mut Departure) {
        if departure.was_shown {
            self.settle_gates(QueueKey::Attachments(departure.root), departure.id, None);
            if self.outbound.last_sent(departure.id).is_none() {
                self.show_for_unreliable(departure);
            }
        }
        self.outbound.keep_last_state_if_hidden(departure, self.world);
    }

    /// Unreliable attachments bring an object that is never sent otherwise, but only if that adds to no backlog.
    fn show_for_unreliable(&mut self, departure: &Departure) {
        let (key, tick) = (QueueKey::Attachments(departure.root), self.world.clock.tick);
        let has_room = self.in_transit.has_room_to_spare() && self.backlog() < self.sender.limits().max_snapshot / 4;
        if has_room && self.sender.has_unreliable(key) && self.sender.snapshot_tick(key) < Some(tick) {
            let gate = self.sender.push_gate(key, tick, self.config);
            self.take_snapshot(gate, departure.id, SnapshotForm::Absolute);
        }
    }

    /// Due once that tick is published.
    pub(super) fn depart(&mut self, departure: Departure) {
        let (root, key) = (departure.root, QueueKey::Attachments(departure.root));
        if self.outbound.show_last_tick(&departure, self.world) {
            self.settle_gates(key, departure.id, None);
            self.show_for_unreliable(&departure);
        }
        for gate in self.sender.gates(QueueKey::LargeUpdates(root)).collect::<Vec<_>>() {
            self.sender.remove_gate(gate);
        }
        self.in_transit.forget(root);
        if !self.outbound.depart(departure, self.world) {
            self.sender.drop_unreliable(key);
        } else if self.sender.has_unreliable(key) {
            self.in_transit.linger(root);
        } else {
            self.release_despawn(root);
        }
    }

    /// Sends the despawns that have let unreliable attachments go first. Those that have not left by now are dropped.
    pub(super) fn release_lingering(&mut self) {
        for root in self.in_transit.take_lingering() {
            if self.outbound.find(root).is_some_and(|replica| self.outbound.is_despawning(replica)) {
                self.sender.drop_unreliable(QueueKey::Attachments(root));
                self.release_despawn(root);
            }
        }
    }

    fn release_despawn(&mut self, root: ObjectId) {
        let (key, Some(replica)) = (QueueKey::Attachments(root), self.outbound.find(root)) else { return };
        // A client that is far behind is better served by the despawn alone.
        if self.outbound.has_large_last_state(replica) && self.backlog() > self.sender.limits().max_snapshot {
            self.outbound.drop_last_state(replica);
        }
        if !self.sender.has_undelivered(key) && !self.outbound.has_large_last_state(replica) {
            return self.outbound.queue_despawn(replica);
        }
        let Some((tick, payload)) = self.outbound.despawn_snapshot(replica, self.world) else { return };
        let gate = self.sender.push_gate(key, tick, self.config);
        self.in_transit.add(key, gate.position, Awaited::Despawn { tick });
        self.fill(gate, tick, payload);
    }
}
