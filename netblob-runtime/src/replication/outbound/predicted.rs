//! What a connection that steers or predicts a root is told of it, beside its updates.

use netblob_core::ObjectId;

use super::Outbound;
use super::records::{self, StateAhead};
use super::replica::{Phase, Replica};
use crate::packet::writer::Packet;
use crate::replication::published::Published;
use crate::tick::Tick;

impl Outbound {
    fn active(&self, root: ObjectId, world: &Published) -> Option<Replica> {
        world.store.lookup(root)?;
        self.find(root).map(|id| self.replicas.get(id)).filter(|replica| replica.phase == Phase::Active)
    }

    /// Whether the last tick shows a root to this connection.
    pub(crate) fn holds(&self, root: ObjectId, world: &Published) -> bool {
        self.active(root, world).is_some()
    }

    /// Whether the client has acknowledged all that the last tick shows it of a root.
    pub(crate) fn is_current(&self, root: ObjectId, world: &Published) -> bool {
        self.active(root, world).is_some_and(|replica| !records::has_news(&replica, world))
    }

    /// A root's last teleport, unless the client did not hold the root then, or has acknowledged a later state.
    pub(crate) fn seen_teleport(&self, root: ObjectId, world: &Published) -> Option<Tick> {
        let replica = self.active(root, world).filter(|replica| replica.is_spawned)?;
        let shadow = &world.store[replica.root];
        // One that changed nothing is never acknowledged, so the caller limits its age.
        Some(shadow.teleported).filter(|&tick| tick > replica.acked && tick >= shadow.born)
    }

    /// Writes a pawn's update ahead of its turn, and again in each tick until it is acknowledged. False if it needs
    /// another packet.
    pub(crate) fn write_pawn(&mut self, root: ObjectId, packet: &mut Packet<'_>, world: &Published) -> bool {
        let Some(id) = self.find(root).filter(|_| self.holds(root, world)) else { return true };
        !matches!(self.write_state_ahead(id, world.clock.tick, 0, packet, world), StateAhead::NoRoom)
    }
}
