//! The client: its connection, packets, blobs and events. The other files here have the rest of its methods.

mod clock;
mod event;
mod input;
mod local;
mod objects;
mod status;
mod time;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use netblob_core::internal::Scratch;
use netblob_core::{NetBlob, ObjectId, Protocol};

pub use event::ClientEvent;

use crate::blob::{Outgoing, Progress, QueueKey, SendOptions, Target};
use crate::config::{Config, Side};
use crate::endpoint::Endpoint;
use crate::error::{DisconnectReason, Error, PacketError};
use crate::registry::Registry;
use crate::replication::{Inbound, Kept};
use crate::scene::Playback;
use crate::stats::Stats;
use crate::steady::SteadyTime;
use crate::steering::{Spans, Steering};
use crate::tick::{Clock, Tick};
use crate::traffic::{Recorder, Tap, Traffic};
use event::EventQueue;
use input::InputFeed;

/// One connection to a server, and a copy of the objects that it may see. To connect again, make a new one.
///
/// In each frame: give it the packets that arrived, poll its events, call [`Client::tick`], and send what
/// [`Client::poll_transmit`] writes. Every `now` is the time since a start of your choosing.
pub struct Client {
    config: Config,
    registry: Registry,
    endpoint: Endpoint,
    inbound: Inbound,
    time: SteadyTime,
    clock: clock::ServerClock,
    /// Only for the client of a local link.
    local: Option<local::LocalClock>,
    playback: Option<Box<Playback>>,
    /// Once connected, in a game with input.
    steering: Option<Box<Steering>>,
    events: VecDeque<ClientEvent>,
    greeted: bool,
    sync: status::SyncState,
    said_goodbye: bool,
    /// The object whose `Despawned` was polled last.
    leaving: Option<ObjectId>,
    scratch: Scratch,
    recorder: Option<(Box<Recorder>, Box<Tap>)>,
}

impl Client {
    /// A client that starts its handshake with the first [`Client::poll_transmit`].
    pub fn new(protocol: &Protocol, config: Config, now: Duration) -> Self {
        let (registry, mut time) = (Registry::new(protocol), SteadyTime::default());
        time.advance(now);
        Self {
            endpoint: Endpoint::new(Side::Client, &config, &registry, now),
            inbound: Inbound::new(config.max_objects, Kept::new(&config)),
            time,
            playback: Playback::new(&config),
            clock: clock::ServerClock::default(),
            steering: None,
            local: None,
            events: VecDeque::new(),
            greeted: false,
            sync: status::SyncState::default(),
            said_goodbye: false,
            leaving: None,
            scratch: Scratch::default(),
            recorder: Recorder::new(&config).zip(Tap::new(Side::Client, &config, &registry)),
            registry,
            config,
        }
    }

    /// Whether the handshake is complete and the connection has not ended.
    pub fn is_connected(&self) -> bool {
        self.endpoint.connection.is_established()
    }

    /// Why the connection ended, if it has.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.endpoint.connection.closed()
    }

    /// Ends the connection. The next packets tell the server.
    ///
    /// Blobs that are still [pending](Stats::blobs_pending) are not delivered.
    pub fn disconnect(&mut self) {
        self.endpoint.connection.close(DisconnectReason::Closed);
    }

    /// Like [`Client::disconnect`], but first delivers the blobs sent so far. The connection takes no new ones, and ends
    /// after [`Config::timeout`] at the latest.
    pub fn disconnect_after_blobs(&mut self) {
        self.endpoint.close_after_blobs(self.config.timeout);
    }

    /// For transports: ends the connection because the way to the server is gone. An earlier reason stands.
    pub fn transport_ended(&mut self, reason: DisconnectReason) {
        self.endpoint.connection.sever(reason, &self.registry);
    }

    /// The connection's counters.
    pub fn stats(&self) -> Stats {
        let (mut stats, now) =
            (Stats { scene_delay: self.scene_delay(), ..self.endpoint.stats() }, self.endpoint.connection.now());
        self.steering.iter().for_each(|it| it.add_to(&mut stats, now, self.time_on_server(now)));
        stats
    }

    /// Where the bits sent so far went, if [`Config::record_traffic`] is on.
    pub fn traffic(&self) -> Option<Traffic> {
        let (recorder, tap) = self.recorder.as_ref()?;
        Some(recorder.traffic([(None, self.stats(), &**tap)].into_iter(), &self.registry))
    }

    /// Reads a packet from the server. Duplicates and packets out of order are fine.
    ///
    /// # Errors
    /// If the packet is refused, in which case none of it counts. Log it and go on.
    pub fn handle_packet(&mut self, now: Duration, packet: &[u8]) -> Result<(), PacketError> {
        let (now, first_event) = (self.time.advance(now), self.events.len());
        self.endpoint.connection.expect_ticks(now);
        let inbox = &mut EventQueue {
            events: &mut self.events,
            playback: self.playback.as_deref_mut(),
            registry: &self.registry,
        };
        let result = self.endpoint.receive(now, packet, Some(&mut self.inbound), &self.registry, inbox);
        if !self.greeted
            && let Some(terms) = self.endpoint.connection.terms()
        {
            self.greeted = true;
            self.observe(terms.clock);
            self.steering = Spans::of_game(self.tick_length(), &self.registry).map(|it| Box::new(Steering::new(it)));
            self.events.push_back(ClientEvent::Connected {});
        }
        if let Ok(Some(clock)) = result {
            self.endpoint.settle(|_| {});
            self.observe(clock);
            self.copy_blobs_to_scenes(first_event);
            if let Some(steering) = &mut self.steering {
                steering.on_packet(&self.endpoint.feedback, clock.tick, now, self.inbound.mirror());
            }
            self.follow_server(clock.tick);
        }
        if self.events.len() > self.config.max_events {
            self.endpoint.connection.close(DisconnectReason::EventsNotPolled);
        }
        result.map(drop)
    }

    #[inline]
    fn observe(&mut self, clock: Clock) {
        let now = self.endpoint.connection.now();
        self.clock.observe(clock, now);
        if let Some(playback) = &mut self.playback {
            playback.on_packet(clock, self.clock.time(now), self.inbound.mirror_mut());
        }
    }

    #[inline]
    fn copy_blobs_to_scenes(&mut self, first_event: usize) {
        let Some(playback) = &mut self.playback else { return };
        for event in self.events.range(first_event..) {
            if let ClientEvent::Blob { blob } = event {
                let born = blob.envelope.target.and_then(|target| self.inbound.mirror().born(target.object));
                playback.events.add_blob(blob.clone(), born);
            }
        }
    }

    /// The next event. The server can send only as many reliable blobs as are taken from here.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        if let Some(id) = self.leaving.take() {
            self.inbound.mirror_mut().despawn_polled(id);
        }
        let Some(mut event) = self.events.pop_front() else {
            let reason = self.disconnect_reason().filter(|_| !self.said_goodbye)?.clone();
            self.said_goodbye = true;
            return Some(ClientEvent::Disconnected { reason });
        };
        match &mut event {
            ClientEvent::Blob { blob } => self.endpoint.receiver.release(blob.envelope.delivery, &blob.payload),
            ClientEvent::Changed { id, tick, .. } => {
                *tick = self.inbound.mirror_mut().change_polled(*id).unwrap_or(*tick)
            }
            ClientEvent::Despawned { id, .. } => self.leaving = Some(*id),
            _ => {}
        }
        Some(event)
    }

    /// Releases the blobs queued since the last call, and runs the timers. It need not keep step with the server's ticks.
    pub fn tick(&mut self, now: Duration) {
        self.steering.iter_mut().for_each(|steering| steering.seal());
        self.endpoint.tick(self.time.advance(now), &self.registry, &self.config);
        self.endpoint.settle(|_| {});
        self.answer_if_due();
        self.endpoint.close_if_done();
        if let Some((_, tap)) = &mut self.recorder {
            tap.sample_load(self.endpoint.connection.now(), self.endpoint.stats().load);
        }
    }

    /// Writes the next packet and returns its length, or `None` when there is no more to send for now.
    ///
    /// The buffer's length is the packet size, as in [`Server::poll_transmit`](crate::Server::poll_transmit).
    pub fn poll_transmit(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let now = self.endpoint.connection.now();
        let mut feed = InputFeed { steering: self.steering.as_deref_mut(), now, registry: &self.registry };
        let len = self.endpoint.transmit(buffer, &mut feed, &self.registry, &self.config)?.len;
        if let Some((_, tap)) = &mut self.recorder {
            tap.record(self.endpoint.connection.now(), &buffer[..len], &self.registry);
        }
        Some(len)
    }

    /// Queues a blob on its type's channel. It leaves after the next tick, or once the handshake is complete.
    ///
    /// # Errors
    /// If the type is unregistered or not a client's to send, the value is invalid or too large, there is no
    /// [room](Client::room), or the connection has ended. Nothing is sent, and later blobs are not affected.
    #[inline]
    pub fn send<T: NetBlob>(&mut self, blob: &T) -> Result<(), Error> {
        self.send_with(blob, SendOptions::new())
    }

    /// Queues a blob that is attached to an object. The server checks the right to it again on arrival.
    ///
    /// # Errors
    /// As [`Client::send`], and if this client does not hold the object, or does not own it and the type is not `unowned`.
    pub fn send_on<T: NetBlob>(&mut self, target: impl Into<Target>, blob: &T) -> Result<(), Error> {
        self.send_with(blob, SendOptions::new().on(target))
    }

    /// Queues a blob with a target, delivery, channel or urgency of the caller's choosing.
    ///
    /// # Errors
    /// As [`Client::send_on`].
    pub fn send_with<T: NetBlob>(&mut self, blob: &T, options: SendOptions) -> Result<(), Error> {
        if !self.endpoint.is_open() {
            return Err(Error::Disconnected);
        }
        let sender = &mut self.endpoint.sender;
        let outgoing = Outgoing::new::<T>(&self.registry, sender.limits(), options)?;
        let mirror = self.inbound.mirror();
        let key = match outgoing.target.map(|target| (target.object, mirror.root_of(target.object))) {
            None => QueueKey::Channel(outgoing.channel),
            Some((id, None)) => return Err(Error::NoSuchObject(id)),
            Some((id, Some(_))) if !outgoing.unowned && !mirror.owns(id) => return Err(Error::NotOwner(id)),
            Some((_, Some(root))) => QueueKey::Attachments(root),
        };
        let (payload, _) = Outgoing::encode(blob, None, sender.limits(), &mut self.scratch)?;
        sender.check_room(&outgoing, &payload)?;
        sender.push(key, &outgoing, payload, Tick::default(), &self.config);
        if let Some((recorder, _)) = &mut self.recorder {
            recorder.check_blob(blob, &self.registry);
        }
        Ok(())
    }

    /// The size of the largest reliable or ordered blob that the queues would take now.
    pub fn room(&self) -> usize {
        if self.endpoint.is_open() { self.endpoint.sender.room() } else { 0 }
    }

    /// The split reliable blobs on their way to the server.
    pub fn uploads(&self) -> impl Iterator<Item = Progress> {
        self.endpoint.sender.uploads(&self.registry)
    }

    /// The split reliable blobs on their way from the server.
    pub fn downloads(&self) -> impl Iterator<Item = Progress> {
        self.endpoint.receiver.downloads(&self.registry)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("connected", &self.is_connected())
            .field("tick", &self.server_tick())
            .finish_non_exhaustive()
    }
}
