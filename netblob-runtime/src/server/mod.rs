//! The server: its connections, packets, ticks and events. `objects` and `send` have the rest of its methods.

mod event;
mod objects;
mod peer;
mod send;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use netblob_core::internal::Scratch;
use netblob_core::{ConnectionId, Protocol};

pub use event::ServerEvent;
pub use peer::PacketWriter;
pub use send::To;

use crate::blob::{Batch, Content, Delivered, Limits, Progress};
use crate::config::{Budget, Config, Side};
use crate::endpoint::to_blob;
use crate::error::{DisconnectReason, Error, PacketError};
use crate::packet::payload::Payload;
use crate::registry::Registry;
use crate::replication::{Audit, Replicator};
use crate::stats::Stats;
use crate::tick::Tick;
use crate::traffic::{Recording, Traffic};
use peer::Peer;

/// The authority over a game's objects, and one end of a connection to each client.
///
/// In each frame: give it the packets that arrived, poll its events, sync the objects, call [`Server::tick`], and send
/// what [`Server::poll_transmit`] writes. Every `now` is the time since a start of your choosing.
pub struct Server {
    config: Config,
    limits: Limits,
    replicator: Replicator,
    /// By connection index.
    peers: Vec<Option<Peer>>,
    /// The IDs that the next connections get.
    vacant: Vec<ConnectionId>,
    events: VecDeque<ServerEvent>,
    audit: Option<Audit>,
    recording: Option<Box<Recording>>,
    scratch: Scratch,
    delivered: Vec<Delivered>,
    recipients: Vec<u32>,
    personal: Vec<Payload>,
    /// Broadcasts that count as queued for every open connection.
    batch: Batch,
}

impl Server {
    /// A server with no connections and no objects.
    pub fn new(protocol: &Protocol, config: Config) -> Self {
        Self {
            limits: Limits::new(&config, Side::Server),
            replicator: Replicator::new(Registry::new(protocol), &config),
            peers: Vec::new(),
            vacant: Vec::new(),
            events: VecDeque::new(),
            audit: config.audit.then(Audit::default),
            recording: Recording::new(&config),
            scratch: Scratch::default(),
            delivered: Vec::new(),
            recipients: Vec::new(),
            personal: Vec::new(),
            batch: Batch::new(),
            config,
        }
    }

    /// Opens a connection for a client that the transport has accepted. It can be given objects and blobs at once; they
    /// leave when the handshake is complete.
    pub fn connect(&mut self, now: Duration) -> ConnectionId {
        self.hand_out_batch();
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.peers.push(None);
            ConnectionId::from_parts(self.peers.len() as u32 - 1, 0)
        });
        self.peers[id.index() as usize] = Some(Peer::new(id, &self.config, now));
        self.replicator.connect(id);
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
            peer.deadline.get_or_insert(peer.endpoint.connection.now().saturating_add(self.config.timeout));
        }
    }

    /// For transports: ends a connection because the way to its client is gone. An earlier reason stands.
    pub fn transport_ended(&mut self, id: ConnectionId, reason: DisconnectReason) {
        if let Some(peer) = find(&mut self.peers, id) {
            peer.endpoint.connection.sever(reason, &self.replicator.world.registry);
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
        let stats = self.peer(id).ok()?.endpoint.stats();
        let replicas = &self.replicator.connections[id.index() as usize];
        let blobs_pending = stats.blobs_pending + self.batch.len();
        Some(Stats {
            blobs_pending,
            updates_sent: replicas.updates_sent,
            baseline_fallbacks: replicas.fallbacks,
            ..stats
        })
    }

    /// Where the bits sent so far went, if [`Config::record_traffic`] is on.
    pub fn traffic(&self) -> Option<Traffic> {
        let peers = self.peers.iter().flatten();
        let open = peers.filter_map(|peer| Some((Some(peer.id), self.stats(peer.id)?, peer.tap.as_deref()?)));
        Some(self.recording.as_ref()?.traffic(open, &self.replicator.world.registry))
    }

    /// The split reliable blobs on their way to a client.
    pub fn uploads(&self, id: ConnectionId) -> impl Iterator<Item = Progress> {
        self.peer(id).into_iter().flat_map(|peer| peer.endpoint.sender.uploads(&self.replicator.world.registry))
    }

    /// The split reliable blobs on their way from a client.
    pub fn downloads(&self, id: ConnectionId) -> impl Iterator<Item = Progress> {
        self.peer(id).into_iter().flat_map(|peer| peer.endpoint.receiver.downloads(&self.replicator.world.registry))
    }

    /// Reads a packet from a client. Duplicates and packets out of order are fine.
    ///
    /// # Errors
    /// If the packet is refused, in which case none of it counts. Log it and go on.
    pub fn handle_packet(&mut self, now: Duration, id: ConnectionId, packet: &[u8]) -> Result<(), PacketError> {
        let peer = find(&mut self.peers, id).ok_or(PacketError::NoSuchConnection(id))?;
        let (endpoint, registry) = (&mut peer.endpoint, &self.replicator.world.registry);
        endpoint.connection.expect_ticks(now);
        peer.packets += 1;
        let result = if peer.packets > self.config.max_packets_per_tick {
            Err(PacketError::TooManyPackets)
        } else {
            endpoint.importer.discard();
            let incoming = endpoint.connection.open(now, packet, registry, &self.config);
            incoming.and_then(|data| data.map_or(Ok(()), |data| endpoint.accept(data, registry, &mut self.delivered)))
        };
        if let Err(error) = &result {
            endpoint.connection.refuse(error);
            self.delivered.clear();
            return result;
        }
        if !peer.greeted && endpoint.connection.is_established() {
            peer.greeted = true;
            self.events.push_back(ServerEvent::Connected { connection: id });
        }
        peer.settle(&mut self.replicator.connections[id.index() as usize]);
        for blob in self.delivered.drain(..) {
            self.events.extend(admit(blob, peer, &self.replicator));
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

    /// Makes everything since the last tick take effect together, and runs the timers.
    pub fn tick(&mut self, now: Duration) -> Tick {
        self.hand_out_batch();
        for index in 0..self.peers.len() {
            self.tick_connection(index, now);
        }
        self.replicator.tick(now);
        let Replicator { connections, world, regrouped, .. } = &mut self.replicator;
        for (index, local, root) in regrouped.drain(..) {
            if let Some(peer) = &mut self.peers[index as usize] {
                peer.await_attachments(local, root, &mut connections[index as usize], world, &self.config);
            }
        }
        for (peer, replicas) in self.peers.iter_mut().zip(connections) {
            if let Some(peer) = peer {
                peer.after_tick(replicas, world);
            }
        }
        self.replicator.sweep();
        self.current_tick()
    }

    /// The last tick, or 0 before the first.
    pub fn current_tick(&self) -> Tick {
        Tick(self.replicator.world.clock.tick)
    }

    #[inline]
    fn tick_connection(&mut self, index: usize, now: Duration) {
        let Some(peer) = &mut self.peers[index] else { return };
        peer.packets = 0;
        peer.endpoint.tick(now, &self.replicator.world.registry);
        peer.settle(&mut self.replicator.connections[index]);
        if peer.deadline.is_some_and(|deadline| peer.endpoint.sender.pending == 0 || now > deadline) {
            peer.endpoint.connection.close(DisconnectReason::Closed);
        }
        let Some(reason) = peer.endpoint.connection.closed() else { return };
        if std::mem::replace(&mut peer.lingered, true) || !peer.endpoint.connection.has_farewells() {
            let id = peer.id;
            self.events.push_back(ServerEvent::Disconnected { connection: id, reason: reason.clone() });
            if let (Some(tap), Some(stats), Some(recording)) = (peer.tap.take(), self.stats(id), &mut self.recording) {
                recording.end(id, stats, *tap);
            }
            self.peers[index] = None;
            self.replicator.disconnect(id.index());
            // An index whose generations are used up is retired, so that no ID ever comes back.
            self.vacant.extend(id.generation().checked_add(1).map(|next| ConnectionId::from_parts(id.index(), next)));
        }
    }

    /// Writes the next packet for a client and returns its length, or `None` when there is no more to send for now.
    ///
    /// The buffer's length is the packet size. It may change from call to call, and should be at least 320 bytes;
    /// [`PACKET_SIZE`](crate::PACKET_SIZE) suits most transports.
    pub fn poll_transmit(&mut self, id: ConnectionId, buffer: &mut [u8]) -> Option<usize> {
        let Replicator { connections, world, .. } = &mut self.replicator;
        find(&mut self.peers, id)?.poll_transmit(buffer, &mut connections[id.index() as usize], world, &self.config)
    }

    /// A writer for every connection. They are `Send`, so the game's own threads can share them out.
    pub fn writers(&mut self) -> impl Iterator<Item = PacketWriter<'_>> {
        let Replicator { connections, world, .. } = &mut self.replicator;
        let (world, config) = (&*world, &self.config);
        let pairs = self.peers.iter_mut().zip(connections);
        pairs.filter_map(move |(peer, replicas)| Some(PacketWriter { peer: peer.as_mut()?, replicas, world, config }))
    }

    /// The connections with [urgent](crate::SendOptions::urgent) blobs, for which `poll_transmit` need not wait for a tick.
    pub fn urgent(&self) -> impl Iterator<Item = ConnectionId> {
        self.peers.iter().flatten().filter(|peer| peer.endpoint.sender.is_urgent()).map(|peer| peer.id)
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

/// The event for a client's blob, unless it is attached to an object that the client has no right to.
#[inline]
fn admit(mut blob: Delivered, peer: &mut Peer, replicator: &Replicator) -> Option<ServerEvent> {
    let Content::Blob(kind) = blob.content else { return None };
    let (from, world) = (peer.id, &replicator.world);
    let allowed = blob.target.is_none_or(|target| {
        let owns = || replicator.root_of(target.object).is_ok_and(|root| replicator.owner(root) == Some(from));
        replicator.sees(from.index(), target.object) && (world.registry.blobs[kind as usize].unowned || owns())
    });
    if !allowed {
        // An honest client does this too when it has just lost the object, so it is no violation.
        peer.endpoint.receiver.release(blob.delivery, &blob.payload);
        peer.endpoint.connection.stats.blobs_refused += 1;
        return None;
    }
    if !blob.payload.exports().is_empty() {
        blob.payload = blob.payload.withhold(|id| replicator.sees(from.index(), id));
    }
    Some(ServerEvent::Blob {
        sender: from,
        blob: to_blob(blob, kind, Some(from), Tick(world.clock.tick), &world.registry),
    })
}
