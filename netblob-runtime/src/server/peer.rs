//! One client, as the server keeps it: where its objects and its blobs meet.

use std::time::Duration;

use netblob_core::{ConnectionId, ObjectId};

use crate::blob::Barrier;
use crate::config::{Config, Side};
use crate::connection::Packet;
use crate::endpoint::Endpoint;
use crate::error::DisconnectReason;
use crate::replication::{Frozen, Replicas, World};
use crate::traffic::Tap;

/// A snapshot up to this size is cheap enough to send beside the ordinary updates, which then need not wait for it.
const SMALL_SNAPSHOT: usize = 256;

/// A client whose undelivered snapshots reach this many times its credit has fallen behind for good.
const SNAPSHOT_BACKLOG: usize = 8;

/// A replica that is paused until a barrier is passed, and the tick of the snapshot that the client then has.
struct Wait {
    local: u32,
    barrier: Barrier,
    snapshot: Option<u64>,
}

pub(super) struct Peer {
    pub(super) id: ConnectionId,
    pub(super) endpoint: Endpoint,
    /// Packets read since the last tick.
    pub(super) packets: usize,
    pub(super) greeted: bool,
    /// It is to end when its blobs have been delivered, or at this time.
    pub(super) deadline: Option<Duration>,
    /// A tick has seen it closed, so the game has had its chance to send the farewells.
    pub(super) lingered: bool,
    /// Places in the queues for the snapshots that the next tick takes.
    gates: Vec<(u32, Barrier)>,
    waits: Vec<Wait>,
    /// While objects and blobs compete: how far the objects are behind their share, in weighted bits.
    object_claim: i64,
    pub(super) tap: Option<Box<Tap>>,
}

impl Peer {
    pub(super) fn new(id: ConnectionId, config: &Config, now: Duration) -> Self {
        Self {
            id,
            endpoint: Endpoint::new(Side::Server, config, now),
            packets: 0,
            greeted: false,
            deadline: None,
            lingered: false,
            gates: Vec::new(),
            waits: Vec::new(),
            object_claim: 0,
            tap: Tap::new(Side::Server, config),
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.endpoint.connection.closed().is_none() && self.deadline.is_none()
    }

    /// Passes acknowledgements and losses on to the blobs and the objects.
    #[inline]
    pub(super) fn settle(&mut self, replicas: &mut Replicas) {
        if let Some(oldest) = self.endpoint.settle(|outcome| replicas.settle(outcome)) {
            replicas.forget_before(oldest);
        }
    }

    /// Holds a place, ahead of the attachments to come, for a snapshot of a replica.
    pub(super) fn open_gate(&mut self, local: u32, root: ObjectId, config: &Config) {
        self.gates.push((local, self.endpoint.sender.push_gate(root, config)));
    }

    /// Takes the snapshots that places were held for, from the gate numbered `first` on.
    pub(super) fn fill_gates(&mut self, first: usize, replicas: &mut Replicas, world: &World) {
        while self.gates.len() > first
            && let Some((local, gate)) = self.gates.pop()
        {
            let frozen = replicas.snapshot(local, world);
            if frozen.payload.size() > SMALL_SNAPSHOT {
                replicas.rely_on_snapshot(local);
                self.waits.push(Wait { local, barrier: gate, snapshot: Some(frozen.tick) });
            }
            self.fill(gate, frozen);
        }
    }

    /// Puts a snapshot of what the last tick showed ahead of the attachments to come.
    pub(super) fn snapshot_now(
        &mut self,
        local: u32,
        root: ObjectId,
        replicas: &mut Replicas,
        world: &World,
        config: &Config,
    ) {
        self.open_gate(local, root, config);
        self.fill_gates(self.gates.len() - 1, replicas, world);
    }

    fn fill(&mut self, gate: Barrier, frozen: Frozen) {
        let Endpoint { sender, connection, .. } = &mut self.endpoint;
        if frozen.payload.size() > sender.limits().max_snapshot {
            connection.close(DisconnectReason::ObjectTooLarge);
        } else if sender.snapshots_exceed(SNAPSHOT_BACKLOG) {
            connection.close(DisconnectReason::QueueOverflow);
        } else {
            sender.fill(gate, frozen.payload);
        }
    }

    /// Pauses a replica until the attachments queued for it so far have been delivered.
    pub(super) fn await_attachments(
        &mut self,
        local: u32,
        root: ObjectId,
        replicas: &mut Replicas,
        world: &World,
        config: &Config,
    ) {
        let Some(barrier) = self.endpoint.sender.barrier(root) else { return };
        // Pauses that overlap could hold it for ever, so its state then goes through the queue, behind the attachments.
        if replicas.is_stalled(local) && self.endpoint.sender.snapshot_room() > 0 {
            self.snapshot_now(local, root, replicas, world, config);
        }
        replicas.pause(local);
        self.waits.push(Wait { local, barrier, snapshot: None });
    }

    /// Acts on the tick that has just been published.
    #[inline]
    pub(super) fn after_tick(&mut self, replicas: &mut Replicas, world: &World) {
        self.fill_gates(0, replicas, world);
        let sender = &self.endpoint.sender;
        for wait in self.waits.extract_if(.., |wait| sender.has_passed(wait.barrier)) {
            replicas.resume(wait.local, wait.snapshot);
        }
        replicas.see_off(world, |root| sender.is_drained(root));
        if self.endpoint.connection.is_established() {
            replicas.advance_first_sync();
        }
    }

    #[inline]
    pub(super) fn poll_transmit(
        &mut self,
        buffer: &mut [u8],
        replicas: &mut Replicas,
        world: &World,
        config: &Config,
    ) -> Option<usize> {
        let len = self.write_packet(buffer, replicas, world, config)?;
        if let Some(tap) = &mut self.tap {
            tap.record(self.endpoint.connection.now(), &buffer[..len], &world.registry, config);
        }
        Some(len)
    }

    #[inline]
    fn write_packet(
        &mut self,
        buffer: &mut [u8],
        replicas: &mut Replicas,
        world: &World,
        config: &Config,
    ) -> Option<usize> {
        let registry = &world.registry;
        loop {
            if let Some(len) = self.endpoint.connection.poll_control(buffer, registry, config) {
                return Some(len);
            }
            let objects = replicas.has_work(world);
            let mut packet = self.endpoint.begin(buffer, objects)?;
            let urgent = self.endpoint.sender.is_urgent();
            let (blob_weight, objects_first) =
                (self.endpoint.sender.weight(), objects && !urgent && self.object_claim >= 0);
            let object_bits = self.write_objects(&mut packet, objects_first, replicas, world, config);
            let written = packet.w.bit_len();
            if let Some((sequence, len)) = self.endpoint.finish(packet, world.clock, registry) {
                replicas.seal(sequence);
                let blob_bits = if urgent { 0 } else { len * 8 - written };
                let earned = blob_bits as i64 * i64::from(config.object_weight.0) - object_bits as i64 * blob_weight;
                // Neither side saves up a claim while it has nothing to send.
                self.object_claim = match self.object_claim + earned {
                    _ if !self.endpoint.sender.has_work() => 0,
                    claim if !replicas.has_work(world) => claim.min(0),
                    claim => claim,
                };
                return Some(len);
            }
            // The blobs had their turn and could send nothing, so the objects take it.
            if !objects || objects_first || self.endpoint.sender.is_urgent() {
                return None;
            }
            self.object_claim = 0;
        }
    }

    /// Writes the object section, queues the updates that no packet can hold, and returns the bits written.
    fn write_objects(
        &mut self,
        packet: &mut Packet<'_>,
        turn: bool,
        replicas: &mut Replicas,
        world: &World,
        config: &Config,
    ) -> usize {
        let start = packet.w.bit_len();
        let allowed = turn.then(|| self.endpoint.sender.snapshot_room());
        replicas.write(packet, world, &mut self.endpoint.exporter, allowed);
        for frozen in std::mem::take(&mut replicas.frozen) {
            let barrier = self.endpoint.sender.push_placeholder(frozen.root, config);
            replicas.pause(frozen.local);
            self.waits.push(Wait { local: frozen.local, barrier, snapshot: Some(frozen.tick) });
            self.fill(barrier, frozen);
        }
        packet.w.bit_len() - start
    }
}

/// Writes one connection's packets. Those of different connections can work on different threads.
pub struct PacketWriter<'a> {
    pub(super) peer: &'a mut Peer,
    pub(super) replicas: &'a mut Replicas,
    pub(super) world: &'a World,
    pub(super) config: &'a Config,
}

impl PacketWriter<'_> {
    /// The connection that it writes for.
    pub fn id(&self) -> ConnectionId {
        self.peer.id
    }

    /// As [`Server::poll_transmit`](crate::Server::poll_transmit).
    pub fn poll_transmit(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.peer.poll_transmit(buffer, self.replicas, self.world, self.config)
    }
}

impl std::fmt::Debug for PacketWriter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("PacketWriter").field(&self.peer.id).finish()
    }
}
