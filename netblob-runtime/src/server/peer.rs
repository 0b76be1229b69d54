//! One client, as the server keeps it: where its objects and its blobs meet.

use std::time::Duration;

use netblob_core::ConnectionId;

use super::admission::Admission;
use super::feed::Feed;
use super::inbox::ClientBlobs;
use super::snapshots::{InTransit, Snapshots};
use crate::config::{Config, Side};
use crate::endpoint::Endpoint;
use crate::error::{DisconnectReason, PacketError};
use crate::load::Load;
use crate::registry::Registry;
use crate::replication::{Outbound, Published};
use crate::stats::Stats;
use crate::steering::{Reporter, Spans};
use crate::traffic::Tap;

pub(super) struct Peer {
    pub(super) id: ConnectionId,
    pub(super) endpoint: Endpoint,
    /// Only in a game with input.
    pub(super) reporter: Option<Box<Reporter>>,
    pub(super) admission: Admission,
    /// Its client is in this process, and only its link carries its packets.
    pub(super) is_local: bool,
    in_transit: InTransit,
    /// Packets read since the last tick.
    packets: usize,
    pub(super) blobs_refused: u64,
    /// A tick has seen it closed, so the game has had its chance to send the farewells.
    has_lingered: bool,
    tap: Option<Box<Tap>>,
}

impl Peer {
    pub(super) fn new(id: ConnectionId, config: &Config, registry: &Registry, now: Duration) -> Self {
        Self {
            id,
            endpoint: Endpoint::new(Side::Server, config, registry, now),
            reporter: Spans::of_game(config.tick_length, registry).map(|spans| Box::new(Reporter::new(spans))),
            admission: Admission::new(config),
            is_local: false,
            in_transit: InTransit::default(),
            packets: 0,
            blobs_refused: 0,
            has_lingered: false,
            tap: Tap::new(Side::Server, config, registry),
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.endpoint.is_open() && !self.admission.is_kicked()
    }

    #[inline]
    pub(super) fn takes_broadcasts(&self) -> bool {
        self.endpoint.is_open() && !self.admission.is_held()
    }

    /// Whether it is being sent its objects.
    #[inline]
    pub(super) fn is_in_play(&self) -> bool {
        self.endpoint.connection.is_established() && !self.admission.is_held()
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = Stats { blobs_refused: self.blobs_refused, ..self.endpoint.stats() };
        self.reporter.iter().for_each(|reporter| reporter.add_to(&mut stats));
        stats
    }

    pub(super) fn tap(&self) -> Option<&Tap> {
        self.tap.as_deref()
    }

    pub(super) fn take_tap(&mut self) -> Option<Box<Tap>> {
        self.tap.take()
    }

    #[inline]
    pub(super) fn snapshots<'a>(
        &'a mut self,
        outbound: &'a mut Outbound,
        world: &'a Published,
        config: &'a Config,
    ) -> Snapshots<'a> {
        self.in_transit.set_room_to_spare(self.endpoint.connection.has_room_to_spare());
        Snapshots { in_transit: &mut self.in_transit, sender: &mut self.endpoint.sender, outbound, world, config }
    }

    #[inline]
    pub(super) fn receive(
        &mut self,
        now: Duration,
        packet: &[u8],
        inbox: &mut ClientBlobs<'_>,
        config: &Config,
    ) -> Result<(), PacketError> {
        self.endpoint.connection.expect_ticks(now);
        self.packets += 1;
        let is_flooding = self.packets > config.max_packets_per_tick || self.endpoint.is_over_inbound_limit();
        // A local client goes on while its server is paused.
        if is_flooding && !self.is_local {
            self.endpoint.connection.refuse(&PacketError::TooManyPackets);
            return Err(PacketError::TooManyPackets);
        }
        let result = self.endpoint.receive(now, packet, None, inbox.registry(), inbox);
        self.blobs_refused += inbox.refused();
        self.reporter.iter_mut().for_each(|reporter| reporter.on_refused(inbox.inputs_refused()));
        result.map(drop)
    }

    /// Passes acknowledgements and losses on to the blobs and the objects.
    #[inline]
    pub(super) fn settle(&mut self, outbound: &mut Outbound, world: &Published) {
        if let Some(newest) = self.endpoint.connection.newest_delivered() {
            outbound.begin_acknowledgements(newest, world);
        }
        let on_fate = |outcome| {
            outbound.on_fate(outcome, world);
            self.reporter.iter_mut().for_each(|reporter| reporter.on_fate(outcome));
        };
        if let Some(oldest) = self.endpoint.settle(on_fate) {
            self.reporter.iter_mut().for_each(|reporter| reporter.forget_before(oldest));
            outbound.forget_before(oldest);
        }
        self.in_transit.on_deliveries(&mut self.endpoint.sender, outbound, world);
    }

    /// Runs the timers, and records the `load` if traffic is being recorded. Returns the reason once the connection is
    /// to be removed.
    #[inline]
    pub(super) fn tick(
        &mut self,
        now: Duration,
        load: Option<Load>,
        outbound: &mut Outbound,
        world: &Published,
        config: &Config,
    ) -> Option<DisconnectReason> {
        self.packets = 0;
        self.endpoint.tick(now, &world.registry, config);
        self.settle(outbound, world);
        self.endpoint.close_if_done();
        if self.in_transit.has_lingering() {
            self.snapshots(outbound, world, config).release_lingering();
        }
        if let Some((tap, load)) = self.tap.as_mut().zip(load) {
            tap.sample_load(self.endpoint.connection.now(), load);
        }
        let reason = self.endpoint.connection.closed()?;
        let is_done = std::mem::replace(&mut self.has_lingered, true) || !self.endpoint.connection.has_farewells();
        is_done.then(|| self.admission.final_reason(reason))
    }

    /// Acts on the tick that has just been published.
    #[inline]
    pub(super) fn end_tick(&mut self, outbound: &mut Outbound, world: &Published, config: &Config) {
        while let Some(replica) = outbound.poll_returned() {
            self.snapshots(outbound, world, config).on_returned(replica);
        }
        if self.admission.is_held() {
            self.admission.end_tick(&mut self.endpoint, outbound, config);
        } else if config.scenes {
            if self.endpoint.connection.is_established() && !self.endpoint.uses_scenes() {
                outbound.stop_claims();
            }
            outbound.prepare_claim(self.endpoint.connection.has_room_to_spare(), world);
        }
        self.close_on_failure();
    }

    #[inline]
    fn close_on_failure(&mut self) {
        if let Some(reason) = self.in_transit.take_failure() {
            self.endpoint.connection.close(reason);
        }
    }

    #[inline]
    pub(super) fn poll_transmit(
        &mut self,
        buffer: &mut [u8],
        outbound: &mut Outbound,
        world: &Published,
        config: &Config,
    ) -> Option<usize> {
        self.endpoint.connection.set_clock(world.clock);
        let reporter = self.reporter.as_deref_mut();
        let mut feed = Feed { in_transit: &mut self.in_transit, reporter, outbound, world, config };
        let written = self.endpoint.transmit(buffer, &mut feed, &world.registry, config);
        self.reporter.iter_mut().for_each(|reporter| reporter.end_packet(written.as_ref().and_then(|it| it.sequence)));
        self.close_on_failure();
        let written = written.or_else(|| self.endpoint.poll_control(buffer, &world.registry))?;
        if let Some(sequence) = written.sequence {
            outbound.on_packet_sent(sequence);
        }
        if let Some(tap) = &mut self.tap {
            tap.record(self.endpoint.connection.now(), &buffer[..written.len], &world.registry);
        }
        Some(written.len)
    }
}

/// Writes one connection's packets. Those of different connections can work on different threads.
pub struct PacketWriter<'a> {
    peer: &'a mut Peer,
    outbound: &'a mut Outbound,
    world: &'a Published,
    config: &'a Config,
}

impl<'a> PacketWriter<'a> {
    pub(super) fn new(
        peer: &'a mut Peer,
        outbound: &'a mut Outbound,
        world: &'a Published,
        config: &'a Config,
    ) -> Self {
        Self { peer, outbound, world, config }
    }

    /// The connection that it writes for.
    pub fn id(&self) -> ConnectionId {
        self.peer.id
    }

    /// As [`Server::poll_transmit`](crate::Server::poll_transmit).
    pub fn poll_transmit(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.peer.poll_transmit(buffer, self.outbound, self.world, self.config)
    }
}

impl std::fmt::Debug for PacketWriter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("PacketWriter").field(&self.peer.id).finish()
    }
}
