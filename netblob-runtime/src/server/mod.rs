//! The server: its connections, packets, ticks and events. The other files that name it have the rest of its methods.

mod admission;
mod event;
mod feed;
mod inbox;
mod input;
mod local;
mod objects;
mod peer;
mod players;
mod scene;
mod send;
mod snapshots;
mod tick;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use netblob_core::internal::Scratch;
use netblob_core::{ConnectionId, Protocol};

pub use event::ServerEvent;
pub use peer::PacketWriter;
pub use scene::ServerScene;
pub use send::To;

use crate::blob::{Batch, Limits, Progress};
use crate::config::{Budget, Config, Side};
use crate::error::{DisconnectReason, Error, PacketError};
use crate::packet::payload::Payload;
use crate::registry::Registry;
use crate::replication::{Audit, Departure, PeerIndex, Removal, Replicator};
use crate::stats::Stats;
use crate::steady::SteadyTime;
use crate::steering::Spans;
use crate::traffic::{Recorder, Traffic};
use inbox::ClientBlobs;
use input::Inputs;
use peer::Peer;

/// The authority over a game's objects, and one end of a connection to each client.
///
/// In each frame: give it the packets that arrived, poll its events, sync the objects, call [`Server::tick`], and send
/// what [`Server::poll_transmit`] writes. Every `now` is the time since a start of your choosing.
pub struct Server {
    protocol: Protocol,
    config: Config,
    limits: Limits,
    time: SteadyTime,
    replicator: Replicator,
    /// By connection index.
    peers: Vec<Option<Peer>>,
    /// The IDs that the next connections get.
    vacant: Vec<ConnectionId>,
    events: VecDeque<ServerEvent>,
    inputs: Option<Box<Inputs>>,
    audit: Option<Audit>,
    recorder: Option<Box<Recorder>>,
    scratch: Scratch,
    removals: Vec<Removal>,
    departures: Vec<(PeerIndex, Departure)>,
    recipients: Vec<PeerIndex>,
    personal: Vec<Payload>,
    /// Broadcasts that count as queued for every open connection that is not held.
    batch: Batch,
}

impl Server {
    /// A server with no connections and no objects.
    pub fn new(protocol: &Protocol, mut config: Config) -> Self {
        let registry = Registry::new(protocol);
        let spans = Spans::of_game(config.tick_length, &registry);
        let rewind_ticks = spans.map(|spans| config.make_room_for_rewinds(spans.ticks_in(config.max_rewind)));
        Self {
            inputs: spans.map(Inputs::new),
            protocol: protocol.clone(),
            limits: Limits::new(&config, Side::Server),
            replicator: Replicator::new(registry, &config, rewind_ticks),
            time: SteadyTime::default(),
            peers: Vec::new(),
            vacant: Vec::new(),
            events: VecDeque::new(),
            audit: config.audit.then(Audit::default),
            recorder: Recorder::new(&config),
            scratch: Scratch::default(),
            removals: Vec::new(),
            departures: Vec::new(),
            recipients: Vec::new(),
            personal: Vec::new(),
            batch: Batch::new(),
            config,
        }
    }

    /// Opens a connection for a client that the transport has accepted. It can be given objects and blobs at once; they
    /// leave when the handshake is complete. With [`Config::hold_connections`] it starts held.
    pub fn connect(&mut self, now: Duration) -> ConnectionId {
        let now = self.time.advance(now);
        self.open_connection(now)
    }

    fn open_connection(&mut self, now: Duration) -> ConnectionId {
        self.hand_out_batch();
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.peers.push(None);
            ConnectionId::from_parts(self.peers.len() as u32 - 1, 0)
        });
        self.peers[PeerIndex::of(id)] = Some(Peer::new(id, &self.config, &self.replicator.world().registry, now));
        self.replicator.connect(id, self.config.hold_connections);
        id
    }

    /// Ends a connection. The next packets tell the client, and a later tick gives [`ServerEvent::Disconnected`].
    ///
    /// Blobs that are still [pending](Stats::blobs_pending) are not delivered. An ended connection is left as it is.
    pub fn disconnect(&mut self, id: ConnectionId) {
        if let Some(peer) = find(&mut self.peers, id) {
            peer.endpoint.connection.close(DisconnectReason::Closed);
        }
    }

    /// Like [`Server::disconnect`], but first delivers the blobs sent so far, such as the reason for a kick. The
    /// connection takes no new ones, and ends after [`Config::timeout`] at the latest.
    pub fn disconnect_after_blobs(&mut self, id: ConnectionId) {
        self.hand_out_batch();
        if let Some(peer) = find(&mut self.peers, id) {
            peer.endpoint.close_after_blobs(self.config.timeout);
        }
    }

    /// For transports: ends a connection because the way to its client is gone. An earlier reason stands.
    pub fn transport_ended(&mut self, id: ConnectionId, reason: DisconnectReason) {
        if let Some(peer) = find(&mut self.peers, id) {
            peer.endpoint.connection.sever(reason, &self.replicator.world().registry);
        }
    }

    /// Every connection from [`Server::connect`] until the tick that ends it.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.peers.iter().flatten().map(|peer| peer.id)
    }

    /// Whether a connection has completed its handshake and has not ended.
    pub fn is_connected(&self, id: ConnectionId) -> bool {
        self.peer(id).is_ok_and(|peer| peer.endpoint.connection.is_established())
    }

    fn peer(&self, id: ConnectionId) -> Result<&Peer, Error> {
        let peer = self.peers.get(id.index() as usize).and_then(Option::as_ref);
        peer.filter(|peer| peer.id == id).ok_or(Error::NoSuchConnection(id))
    }

    /// Gives one connection another budget than that of the [`Config`].
    ///
    /// # Errors
    /// If the connection has ended.
    pub fn set_budget(&mut self, id: ConnectionId, budget: Budget) -> Result<(), Error> {
        let peer = find(&mut self.peers, id).ok_or(Error::NoSuchConnection(id))?;
        peer.endpoint.connection.set_budget(budget);
        Ok(())
    }

    /// A connection's counters, until it ends.
    pub fn stats(&self, id: ConnectionId) -> Option<Stats> {
        let peer = self.peer(id).ok()?;
        let mut stats = peer.stats();
        self.replicator.add_to(PeerIndex::of(id), &mut stats);
        stats.blobs_pending += if peer.admission.is_held() { 0 } else { self.batch.len() };
        Some(stats)
    }

    /// Where the bits sent so far went, if [`Config::record_traffic`] is on.
    pub fn traffic(&self) -> Option<Traffic> {
        let peers = self.peers.iter().flatten();
        let open = peers.filter_map(|peer| Some((Some(peer.id), self.stats(peer.id)?, peer.tap()?)));
        Some(self.recorder.as_ref()?.traffic(open, &self.replicator.world().registry))
    }

    /// The split reliable blobs on their way to a client.
    pub fn uploads(&self, id: ConnectionId) -> impl Iterator<Item = Progress> {
        self.peer(id).into_iter().flat_map(|peer| peer.endpoint.sender.uploads(&self.replicator.world().registry))
    }

    /// The split reliable blobs on their way from a client.
    pub fn downloads(&self, id: ConnectionId) -> impl Iterator<Item = Progress> {
        self.peer(id).into_iter().flat_map(|peer| peer.endpoint.receiver.downloads(&self.replicator.world().registry))
    }

    /// Reads a packet from a client. Duplicates and packets out of order are fine.
    ///
    /// # Errors
    /// If the packet is refused, in which case none of it counts. Log it and go on.
    pub fn handle_packet(&mut self, now: Duration, id: ConnectionId, packet: &[u8]) -> Result<(), PacketError> {
        let now = self.time.advance(now);
        self.receive(now, id, packet)
    }

    #[inline]
    fn receive(&mut self, now: Duration, id: ConnectionId, packet: &[u8]) -> Result<(), PacketError> {
        let peer = find(&mut self.peers, id).ok_or(PacketError::NoSuchConnection(id))?;
        let was_established = peer.endpoint.connection.is_established();
        let pawns = self.inputs.as_mut().map(|inputs| &mut inputs.pawns);
        let mut inbox = ClientBlobs::new(id, peer.admission.is_kicked(), &self.replicator, &mut self.events, pawns);
        peer.receive(now, packet, &mut inbox, &self.config)?;
        if !was_established && peer.endpoint.connection.is_established() {
            self.events.push_back(ServerEvent::Connected { connection: id });
        }
        let (outbound, world) = self.replicator.outbound(PeerIndex::of(id));
        peer.settle(outbound, world);
        if let Some(status) = peer.endpoint.poll_status() {
            self.on_answer(id, status.epoch);
        }
        Ok(())
    }

    /// The next event. A client can send only as many reliable blobs as are taken from here.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        let event = self.events.pop_front()?;
        if let ServerEvent::Blob { sender, blob } = &event
            && let Some(peer) = find(&mut self.peers, *sender)
        {
            peer.endpoint.receiver.release(blob.envelope.delivery, &blob.payload);
        }
        Some(event)
    }

    /// Writes the next packet for a client and returns its length, or `None` when there is no more to send for now.
    ///
    /// The buffer's length is the packet size. It may change from call to call, and should be at least 320 bytes;
    /// [`PACKET_SIZE`](crate::PACKET_SIZE) suits most transports.
    pub fn poll_transmit(&mut self, id: ConnectionId, buffer: &mut [u8]) -> Option<usize> {
        let peer = find(&mut self.peers, id).filter(|peer| !peer.is_local)?;
        let (outbound, world) = self.replicator.outbound(PeerIndex::of(id));
        peer.poll_transmit(buffer, outbound, world, &self.config)
    }

    /// A writer for every connection but the [local](crate::matches::LocalLink) ones. They are `Send`, so the game's own
    /// threads can share them out.
    pub fn writers(&mut self) -> impl Iterator<Item = PacketWriter<'_>> {
        let ((outbounds, world), config) = (self.replicator.outbounds(), &self.config);
        let pairs = self.peers.iter_mut().zip(outbounds);
        pairs.filter_map(move |(peer, outbound)| {
            Some(PacketWriter::new(peer.as_mut().filter(|peer| !peer.is_local)?, outbound, world, config))
        })
    }

    /// The connections with [urgent](crate::SendOptions::urgent) blobs, for which `poll_transmit` need not wait for a tick.
    pub fn urgent(&self) -> impl Iterator<Item = ConnectionId> {
        self.peers
            .iter()
            .flatten()
            .filter(|peer| !peer.is_local && peer.endpoint.sender.has_urgent())
            .map(|peer| peer.id)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let connections = self.connections().count();
        f.debug_struct("Server")
            .field("tick", &self.current_tick())
            .field("connections", &connections)
            .finish_non_exhaustive()
    }
}

#[inline]
fn find(peers: &mut [Option<Peer>], id: ConnectionId) -> Option<&mut Peer> {
    peers.get_mut(id.index() as usize)?.as_mut().filter(|peer| peer.id == id)
}
