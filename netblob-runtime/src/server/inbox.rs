//! Checks a client's right to each blob and input that it sends, and passes them on.

use std::collections::VecDeque;

use netblob_core::internal::Export;
use netblob_core::{BitReader, ConnectionId, NetRef};

use super::ServerEvent;
use crate::blob::{Delivered, Receiver};
use crate::endpoint::Inbox;
use crate::error::PacketError;
use crate::packet::codes::Parsed;
use crate::packet::trail::Parser;
use crate::registry::Registry;
use crate::replication::{PeerIndex, Replicator};
use crate::steering::{ChainHead, Pawns};
use crate::tick::Clock;

pub(super) struct ClientBlobs<'a> {
    sender: ConnectionId,
    replicator: &'a Replicator,
    events: &'a mut VecDeque<ServerEvent>,
    pawns: Option<&'a mut Pawns>,
    is_kicked: bool,
    refused: u64,
    inputs_refused: u64,
}

impl<'a> ClientBlobs<'a> {
    pub(super) fn new(
        sender: ConnectionId,
        is_kicked: bool,
        replicator: &'a Replicator,
        events: &'a mut VecDeque<ServerEvent>,
        mut pawns: Option<&'a mut Pawns>,
    ) -> Self {
        pawns.iter_mut().for_each(|pawns| pawns.begin_packet());
        Self { sender, replicator, events, pawns, is_kicked, refused: 0, inputs_refused: 0 }
    }

    pub(super) fn registry(&self) -> &'a Registry {
        &self.replicator.world().registry
    }

    /// Attachments on objects that the client had no right to, and blobs that came after a kick.
    pub(super) fn refused(&self) -> u64 {
        self.refused
    }

    pub(super) fn inputs_refused(&self) -> u64 {
        self.inputs_refused
    }
}

impl Inbox for ClientBlobs<'_> {
    fn read_inputs(&mut self, r: &mut BitReader<'_>, parser: &mut Parser<'_>) -> Parsed<usize> {
        let pawns = self.pawns.as_mut().ok_or(PacketError::Malformed("it has inputs, and this server takes none"))?;
        let mut head = ChainHead::read(r, self.replicator.world().clock.tick.next(), parser)?;
        for import in &mut head.imports {
            if matches!(import, Export::Ref(to) if to.id().is_some_and(|id| !self.replicator.sees(PeerIndex::of(self.sender), id)))
            {
                *import = Export::Ref(NetRef::default());
            }
        }
        pawns.read_chain(head, self.sender, r, parser)
    }

    #[inline]
    fn on_accepted(&mut self) {
        let (coming, registry) = (self.replicator.world().clock.tick.next(), self.registry());
        self.inputs_refused = self.pawns.as_mut().map_or(0, |pawns| pawns.commit_packet(coming, registry));
    }

    #[inline]
    fn blob(&mut self, mut blob: Delivered, index: u32, _: Clock, receiver: &mut Receiver) {
        let (sender, replicator, registry) = (self.sender, self.replicator, self.registry());
        let sees = |object| replicator.sees(PeerIndex::of(sender), object);
        let owns = |object| replicator.root_of(object).is_ok_and(|root| replicator.owner(root) == Some(sender));
        let may_use = |object| {
            replicator.sees_for_itself(PeerIndex::of(sender), object)
                && (registry.blobs[index as usize].unowned || owns(object))
        };
        if self.is_kicked || blob.target.is_some_and(|target| !may_use(target.object)) {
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
