//! Checks a client's right to each blob that it sends, and makes events of them.

use std::collections::VecDeque;

use netblob_core::ConnectionId;

use super::ServerEvent;
use crate::blob::{Delivered, Receiver};
use crate::endpoint::Inbox;
use crate::registry::Registry;
use crate::replication::{PeerIndex, Replicator};
use crate::tick::Clock;

pub(super) struct ClientBlobs<'a> {
    sender: ConnectionId,
    replicator: &'a Replicator,
    events: &'a mut VecDeque<ServerEvent>,
    refused: u64,
}

impl<'a> ClientBlobs<'a> {
    pub(super) fn new(sender: ConnectionId, replicator: &'a Replicator, events: &'a mut VecDeque<ServerEvent>) -> Self {
        Self { sender, replicator, events, refused: 0 }
    }

    pub(super) fn registry(&self) -> &'a Registry {
        &self.replicator.world().registry
    }

    /// Attachments on objects that the client had no right to.
    pub(super) fn refused(&self) -> u64 {
        self.refused
    }
}

impl Inbox for ClientBlobs<'_> {
    #[inline]
    fn blob(&mut self, mut blob: Delivered, index: u32, _: Clock, receiver: &mut Receiver) {
        let (sender, replicator, registry) = (self.sender, self.replicator, self.registry());
        let sees = |object| replicator.sees(PeerIndex::of(sender), object);
        let owns = |object| replicator.root_of(object).is_ok_and(|root| replicator.owner(root) == Some(sender));
        let may_use = |object| sees(object) && (registry.blobs[index as usize].unowned || owns(object));
        if blob.target.is_some_and(|target| !may_use(target.object)) {
            // An honest client does this too when it has just lost the object, so it is no violation.
            receiver.release(blob.delivery, &blob.payload);
            self.refused += 1;
            return;
        }
        if !blob.payload.exports().is_empty() {
            blob.payload = blob.payload.withhold(sees);
        }
        let blob = blob.into_blob(index, Some(sender), replicator.world().clock.tick, registry);
        self.events.push_back(ServerEvent::Blob { sender, blob });
    }
}
