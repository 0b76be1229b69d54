//! One client's objects, as its scheduler sees them.

use netblob_core::ObjectId;
use netblob_core::internal::Export;

use super::snapshots::{InTransit, Snapshots};
use crate::blob::{Attachment, Gate, QueueId, QueueKey, Sender, Source};
use crate::config::Config;
use crate::endpoint::{Clearance, Objects};
use crate::packet::writer::{Packet, TurnEnd};
use crate::replication::{Class, Outbound, Published, StateAhead};
use crate::steering::Reporter;
use crate::tick::Clock;

pub(super) struct Feed<'a> {
    pub(super) in_transit: &'a mut InTransit,
    pub(super) reporter: Option<&'a mut Reporter>,
    pub(super) outbound: &'a mut Outbound,
    pub(super) world: &'a Published,
    pub(super) config: &'a Config,
}

impl Feed<'_> {
    /// Whether the client is going to get an object that it does not have yet. A root may be paused until attachments
    /// have been delivered, so those do not wait for it in turn.
    fn is_on_its_way(&self, id: ObjectId, for_attachment: bool) -> bool {
        let Some(root) = self.outbound.awaited_root(id, self.world) else { return false };
        let is_paused = self.outbound.find(root).is_some_and(|replica| self.outbound.is_paused(replica));
        !(for_attachment && is_paused && self.in_transit.large_update(root).is_none())
    }

    fn snapshots<'a>(&'a mut self, sender: &'a mut Sender) -> Snapshots<'a> {
        Snapshots {
            in_transit: self.in_transit,
            sender,
            outbound: self.outbound,
            world: self.world,
            config: self.config,
        }
    }
}

impl Objects for Feed<'_> {
    #[inline]
    fn input_is_due(&self) -> bool {
        self.reporter.as_ref().is_some_and(|reporter| reporter.is_due())
    }

    fn write_input(&mut self, packet: &mut Packet<'_>) {
        self.reporter.iter_mut().for_each(|reporter| reporter.write(packet, self.outbound, self.world));
    }

    #[inline]
    fn write_spawn_answers(&mut self, packet: &mut Packet<'_>, with_input: bool) {
        self.reporter.iter_mut().for_each(|reporter| reporter.write_answers(packet, with_input));
    }

    #[inline]
    fn has_work(&self) -> bool {
        self.outbound.has_work(self.world)
    }

    #[inline]
    fn write_clock(&self, packet: &mut Packet<'_>) -> Clock {
        self.outbound.write_clock(packet, self.world);
        self.world.clock
    }

    #[inline]
    fn plan(&mut self, bits: usize) {
        self.outbound.plan(bits, self.world);
    }

    #[inline]
    fn is_waiting(&self, class: Class) -> bool {
        self.outbound.is_waiting(class)
    }

    fn write(&mut self, class: Class, packet: &mut Packet<'_>, turn_end: usize, sender: &mut Sender) -> TurnEnd {
        let mut too_large = Vec::new();
        let end = self.outbound.write(class, packet, turn_end, self.world, &mut too_large);
        too_large.into_iter().for_each(|replica| self.snapshots(sender).begin_large_update(replica));
        end
    }

    #[inline]
    fn claim_is_due(&self) -> bool {
        self.outbound.claim_is_due()
    }

    fn write_claim(&mut self, packet: &mut Packet<'_>) {
        self.outbound.write_claim(packet, self.world);
    }

    #[inline]
    fn holds_back(&self, queue: QueueId, source: &Source, sender: &mut Sender) -> bool {
        if !self.world.registry.has_waiting_blobs {
            return false;
        }
        let is_attachment = matches!(sender.key(queue), QueueKey::Attachments(_));
        let Some((index, exports)) = sender.unsent_exports(queue, source) else { return false };
        let is_awaited = |export: &Export| match export {
            Export::Ref(reference) => reference.id().is_some_and(|id| self.is_on_its_way(id, is_attachment)),
            Export::Name(_) => false,
        };
        self.world.registry.blobs[index as usize].after_objects && exports.iter().any(is_awaited)
    }

    fn open_gate(&mut self, gate: Gate, sender: &mut Sender) -> bool {
        self.snapshots(sender).open_gate(gate)
    }

    fn precede(&mut self, attachment: Attachment, packet: &mut Packet<'_>, sender: &mut Sender) -> Clearance {
        let Attachment { root, target, tick, is_unreliable, bits } = attachment;
        let Some(replica) = self.outbound.find(root) else { return Clearance::Go };
        // The others have a gate ahead of them, which does the waiting.
        if is_unreliable && !self.outbound.has_shown(replica, target, self.world) {
            return Clearance::Wait;
        }
        let tick = tick.min(self.world.clock.tick);
        if sender.snapshot_tick(QueueKey::Attachments(root)) >= Some(tick) {
            return Clearance::Go;
        }
        if self.in_transit.large_update_brings(root, tick) {
            return Clearance::Wait;
        }
        match self.outbound.write_state_ahead(replica, tick, bits, packet, self.world) {
            StateAhead::Sent => Clearance::Go,
            StateAhead::NotYet => Clearance::Wait,
            StateAhead::NoRoom => Clearance::NextPacket,
            StateAhead::TooLarge => {
                self.snapshots(sender).begin_large_update(replica);
                Clearance::Wait
            }
        }
    }

    fn on_attachments_sent(&mut self, sender: &mut Sender) {
        self.snapshots(sender).release_lingering();
    }

    fn on_large_update_sent(&mut self, root: ObjectId) {
        self.in_transit.on_large_update_sent(root);
    }
}
