//! What one connection's objects wait for its queues to deliver.

use std::collections::VecDeque;

use netblob_core::ObjectId;

use crate::blob::{Position, QueueKey, Sender};
use crate::error::DisconnectReason;
use crate::map::Map;
use crate::replication::{Outbound, Published};
use crate::tick::Tick;

/// About the memory that an object keeps taking after it has left, while its despawn waits behind its attachments.
const DEPARTED_BYTES: usize = 768;

#[derive(Clone, Copy)]
pub(super) enum Awaited {
    Snapshot {
        tick: Tick,
        pauses: bool,
        size: usize,
    },
    /// The last attachment of a subobject that has been removed. It pauses the root.
    Attachment,
    Despawn {
        tick: Tick,
    },
}

#[derive(Default)]
pub(in crate::server) struct InTransit {
    /// In order of position.
    awaited: Map<QueueKey, VecDeque<(Position, Awaited)>>,
    despawns: usize,
    /// Roots with a large update that has not been sent in full, and the tick of the update before it.
    large_updates: Map<ObjectId, Option<Tick>>,
    /// Roots whose despawn lets their unreliable attachments go first, for one tick at most.
    lingering: Vec<ObjectId>,
    has_room_to_spare: bool,
    failure: Option<DisconnectReason>,
}

impl InTransit {
    pub(super) fn add(&mut self, key: QueueKey, position: Position, awaited: Awaited) {
        let list = self.awaited.entry(key).or_insert_with(|| VecDeque::with_capacity(1));
        list.insert(list.partition_point(|&(other, _)| other <= position), (position, awaited));
        self.despawns += usize::from(matches!(awaited, Awaited::Despawn { .. }));
    }

    /// A root has left, so nothing that it waited for matters any more.
    pub(super) fn forget(&mut self, root: ObjectId) {
        self.large_updates.remove(&root);
        for key in [QueueKey::Attachments(root), QueueKey::LargeUpdates(root)] {
            let list = self.awaited.remove(&key).unwrap_or_default();
            self.despawns -= list.iter().filter(|(_, awaited)| matches!(awaited, Awaited::Despawn { .. })).count();
        }
    }

    pub(super) fn departed_bytes(&self) -> usize {
        self.despawns * DEPARTED_BYTES
    }

    /// Tells the objects of what the queues have delivered.
    #[inline]
    pub(in crate::server) fn on_deliveries(&mut self, sender: &mut Sender, outbound: &mut Outbound, world: &Published) {
        while let Some(key) = sender.poll_advanced() {
            let (QueueKey::Attachments(root) | QueueKey::LargeUpdates(root)) = key else { continue };
            let Some(list) = self.awaited.get_mut(&key) else { continue };
            while let Some((_, awaited)) = list.pop_front_if(|&mut (position, _)| sender.has_passed(key, position)) {
                self.despawns -= usize::from(matches!(awaited, Awaited::Despawn { .. }));
                let Some(replica) = outbound.find(root) else { continue };
                match awaited {
                    Awaited::Snapshot { tick, pauses, .. } => {
                        outbound.on_snapshot_delivered(replica, tick, pauses, world)
                    }
                    Awaited::Attachment => outbound.resume(replica),
                    Awaited::Despawn { tick } => outbound.on_despawn_delivered(replica, tick),
                }
            }
            if list.is_empty() {
                self.awaited.remove(&key);
            }
        }
    }

    /// The tick and the size of a root's large update that has been taken and not yet delivered.
    pub(in crate::server) fn large_update(&self, root: ObjectId) -> Option<(Tick, usize)> {
        match self.awaited.get(&QueueKey::LargeUpdates(root))?.back()? {
            &(_, Awaited::Snapshot { tick, size, .. }) => Some((tick, size)),
            _ => None,
        }
    }

    pub(super) fn on_large_update_begun(&mut self, root: ObjectId, last_sent: Option<Tick>) {
        self.large_updates.insert(root, last_sent);
    }

    pub(in crate::server) fn on_large_update_sent(&mut self, root: ObjectId) {
        self.large_updates.remove(&root);
    }

    /// Whether the state of a tick is first to be sent by a large update that is still going out.
    pub(in crate::server) fn large_update_brings(&self, root: ObjectId, tick: Tick) -> bool {
        self.large_updates.get(&root).is_some_and(|&last_sent| last_sent < Some(tick))
    }

    pub(super) fn linger(&mut self, root: ObjectId) {
        self.lingering.push(root);
    }

    #[inline]
    pub(in crate::server) fn has_lingering(&self) -> bool {
        !self.lingering.is_empty()
    }

    pub(super) fn take_lingering(&mut self) -> Vec<ObjectId> {
        std::mem::take(&mut self.lingering)
    }

    pub(in crate::server) fn set_room_to_spare(&mut self, has_room: bool) {
        self.has_room_to_spare = has_room;
    }

    pub(super) fn has_room_to_spare(&self) -> bool {
        self.has_room_to_spare
    }

    pub(super) fn fail(&mut self, reason: DisconnectReason) {
        self.failure.get_or_insert(reason);
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Why the connection has to end, if it does.
    #[inline]
    pub(in crate::server) fn take_failure(&mut self) -> Option<DisconnectReason> {
        self.failure.take()
    }
}
