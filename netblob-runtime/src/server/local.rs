//! The server's end of a [`LocalLink`](crate::matches::LocalLink).

use std::time::Duration;

use netblob_core::{ConnectionId, Protocol};

use super::{Server, find};
use crate::config::{Budget, Config};
use crate::error::PacketError;
use crate::replication::PeerIndex;
use crate::tick::Clock;

impl Server {
    /// What a local client is made with.
    pub(crate) fn local_settings(&self) -> (&Protocol, Config) {
        (&self.protocol, self.config.clone().budget(Budget::UNLIMITED))
    }

    /// Neither end can lose the other, so there is no timeout, and a pause of any length is fine.
    pub(crate) fn connect_local(&mut self) -> ConnectionId {
        let id = self.open_connection(self.time.latest());
        if let Some(peer) = find(&mut self.peers, id) {
            peer.is_local = true;
            peer.endpoint.connection.set_budget(Budget::UNLIMITED);
            peer.endpoint.connection.set_timeout(Duration::MAX);
        }
        id
    }

    pub(crate) fn clock(&self) -> Clock {
        self.replicator.world().clock
    }

    pub(crate) fn handle_local_packet(&mut self, id: ConnectionId, packet: &[u8]) -> Result<(), PacketError> {
        self.receive(self.time.latest(), id, packet)
    }

    pub(crate) fn poll_local_transmit(&mut self, id: ConnectionId, buffer: &mut [u8]) -> Option<usize> {
        let peer = find(&mut self.peers, id).filter(|peer| peer.is_local)?;
        let (outbound, world) = self.replicator.outbound(PeerIndex::of(id));
        peer.poll_transmit(buffer, outbound, world, &self.config)
    }
}
