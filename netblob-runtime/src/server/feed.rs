//! One client's objects, as its scheduler sees them.

use netblob_core::ObjectId;

use super::snapshots::{InTransit, Snapshots};
use crate::blob::{Attachment, Gate, QueueKey, Sender};
use crate::config::Config;
use crate::endpoint::{Clearance, Objects};
use crate::packet::writer::{Packet, TurnEnd};
use crate::replication::{Class, Outbound, Published, StateAhead};
use crate::tick::Clock;

pub(super) struct Feed<'a> {
    pub(super) in_transit: &'a mut InTransit,
    pub(super) outbound: &'a mut Outbound,
    pub(super) world: &'a Published,
    pub(super) config: &'a Config,
}

impl Feed<'_> {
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

    fn on_large_update_sent(&mut self, root: ObjectId, sender: &mut Sender) {
        self.in_transit.on_large_update_sent(root);
        sender.retry_blocked();
    }
}
