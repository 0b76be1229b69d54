//! The client's state, and what a game asks of it directly.

use std::any::Any;
use std::collections::BTreeMap;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use bevy_platform::collections::HashMap;
use netblob::input::SpawnKey;
use netblob::matches::Epoch;
use netblob::traffic::Traffic;
use netblob::{Client, Config, Error, NetRef, NetTypeId, ObjectId, Progress, Protocol, ServerTime, Stats, Tick};

use super::components::Copies;
use super::departures::Departures;
use super::scene::Moving;
use crate::directory::Directory;
use crate::error::Cause;
use crate::mailbox::Frame;
use crate::session::EndReason;
use crate::setup::NetComponent;

/// The steps of a frame that a transport or a host takes part in.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Poll,
    Draw,
    Transmit,
}

/// How far a client is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Disconnected,
    Connecting,
    Loading,
    Playing,
}

/// Finds the entity that a server in the same world has for a root.
pub(crate) type FindHostEntity = fn(&World, ObjectId) -> Option<Entity>;

/// One session's connection.
pub(crate) struct Link {
    pub(crate) session: Entity,
    pub(crate) client: Client,
    pub(crate) directory: Directory,
    /// Once this is set, the link is closed at the start of a later frame.
    pub(crate) ended: Option<EndReason>,
    pub(crate) host: Option<FindHostEntity>,
    /// The time to draw, where it is not that of the frame's start.
    pub(crate) held_time: Option<ServerTime>,
    /// The entity of each recent key, be it made here or by the server. It may have been despawned since.
    pub(crate) predicted_spawns: BTreeMap<SpawnKey, Entity>,
    pub(super) phase: Phase,
    pub(super) ends_after_blobs: bool,
    pub(super) copies: Copies,
    /// The subobjects that name entities, with their types.
    pub(super) holders: HashMap<ObjectId, NetTypeId>,
    pub(super) moving: Moving,
    /// Replicas that the scene has not reached.
    pub(super) entering: Vec<Entity>,
    pub(super) departures: Departures,
    /// The last frame with messages that may name a replica.
    pub(super) last_messages: Option<Frame>,
}

impl Link {
    pub(super) fn new(session: Entity, client: Client) -> Self {
        Self {
            session,
            client,
            directory: Directory::default(),
            ended: None,
            host: None,
            held_time: None,
            predicted_spawns: BTreeMap::new(),
            phase: Phase::Connecting,
            ends_after_blobs: false,
            copies: Copies::default(),
            holders: HashMap::default(),
            moving: Moving::default(),
            entering: Vec::new(),
            departures: Departures::default(),
            last_messages: None,
        }
    }

    /// Notes the state from which the notifies of a component go on, once the game writes it.
    pub(crate) fn keep_copy(&mut self, id: ObjectId, object: impl Any + Send + Sync) {
        self.copies.insert(id, Box::new(object));
    }

    pub(crate) fn drawn_time(&self, now: Duration) -> ServerTime {
        self.held_time.unwrap_or_else(|| self.client.scene_time(now))
    }
}

/// A resource of the client: maps references to entities, and gives the connection's counters and clock.
#[derive(Resource)]
pub struct NetClient {
    pub(super) protocol: Protocol,
    pub(super) config: Config,
    pub(super) extrapolation: Duration,
    pub(crate) link: Option<Box<Link>>,
    pub(crate) now: Duration,
    /// Some entity has a `ServerLink`, which may still be connecting.
    pub(super) has_session: bool,
    pub(crate) is_guest: bool,
}

impl NetClient {
    pub(crate) fn new(protocol: Protocol, config: Config, extrapolation: Duration) -> Self {
        Self { protocol, config, extrapolation, link: None, now: Duration::ZERO, has_session: false, is_guest: false }
    }

    /// Runs a job that needs both the link and the world, and then what it has queued. Whatever runs the game's observers
    /// has to be queued, as they may ask for the link.
    pub(crate) fn lend_link(world: &mut World, job: impl FnOnce(&mut World, &mut Link, &mut CommandQueue)) {
        let Some(mut link) = world.resource_mut::<Self>().link.take() else { return };
        let mut queue = CommandQueue::default();
        job(world, &mut link, &mut queue);
        world.resource_mut::<Self>().link = Some(link);
        queue.apply(world);
    }

    /// The replica that a reference names, if this client holds it. [`Resolved`](crate::Resolved) says when it comes.
    pub fn entity(&self, reference: NetRef) -> Option<Entity> {
        self.link.as_ref()?.directory.resolve(reference)
    }

    /// The reference to a replica, to put in a blob.
    pub fn net_ref(&self, entity: Entity) -> Option<NetRef> {
        self.link.as_ref()?.directory.root(entity).ok().map(NetRef::from)
    }

    /// The server's tick whose state a replica has. It advances only with that entity's updates.
    pub fn confirmed_tick(&self, entity: Entity) -> Option<Tick> {
        self.client()?.confirmed_tick(self.net_ref(entity)?.id()?)
    }

    /// The newest tick at which a replica's state still held. Without `Config::scenes` it is the confirmed tick.
    pub fn known_tick(&self, entity: Entity) -> Option<Tick> {
        self.client()?.known_tick(self.net_ref(entity)?.id()?)
    }

    /// Writes every replicated field of a replica's component again, to undo the client's own prediction.
    ///
    /// # Errors
    /// If the server gave this entity no `C`.
    pub fn reset<C: NetComponent>(&mut self, entity: Entity, value: &mut C) -> Result<(), Cause> {
        let Link { client, directory, .. } = self.link_mut()?;
        let id = directory.component::<C>(entity)?;
        // Whatever arrived has been applied and notified already.
        directory.mapping(|| client.reset(id, value)).0?;
        Ok(())
    }

    /// Whether the handshake is complete and the connection has not ended.
    pub fn is_connected(&self) -> bool {
        self.client().is_some_and(Client::is_connected)
    }

    /// Tells the server that the connection is over, and then closes the session. Blobs still on their way are dropped.
    pub fn disconnect(&mut self) {
        if let Some(link) = &mut self.link {
            link.client.disconnect();
        }
    }

    /// Like [`NetClient::disconnect`], but first delivers the blobs sent so far, those of this frame included.
    pub fn disconnect_after_blobs(&mut self) {
        if let Some(link) = &mut self.link {
            link.ends_after_blobs = true;
        }
    }

    /// Tells the server that the map of a [`LoadMap`](crate::matches::LoadMap) is loaded. An answer to one that a later
    /// has replaced is ignored.
    pub fn ready(&mut self, epoch: Epoch) {
        if let Some(link) = &mut self.link {
            link.client.ready(epoch);
        }
    }

    /// The connection's counters and round trip.
    pub fn stats(&self) -> Option<Stats> {
        self.client().map(Client::stats)
    }

    /// Where the bits sent on this connection went, if `Config::record_traffic` is on.
    pub fn traffic(&self) -> Option<Traffic> {
        self.client()?.traffic()
    }

    /// The size of the largest reliable blob that the queues would take, not counting this frame's messages.
    pub fn room(&self) -> usize {
        self.client().map_or(0, Client::room)
    }

    /// The large blobs on their way to the server.
    pub fn uploads(&self) -> impl Iterator<Item = Progress> {
        self.client().into_iter().flat_map(Client::uploads)
    }

    /// The large blobs on their way from the server.
    pub fn downloads(&self) -> impl Iterator<Item = Progress> {
        self.client().into_iter().flat_map(Client::downloads)
    }

    /// The newest tick that the server has spoken of.
    pub fn server_tick(&self) -> Option<Tick> {
        self.client().map(Client::server_tick)
    }

    /// The moment that [`Interpolated`](crate::Interpolated) shows in this frame, on the server's clock. With
    /// `Config::scenes` it is the time of the scene.
    pub fn render_time(&self) -> Option<ServerTime> {
        self.link.as_ref().map(|link| link.drawn_time(self.now))
    }

    pub(crate) fn phase(&self) -> Phase {
        let unlinked = if self.has_session { Phase::Connecting } else { Phase::Disconnected };
        self.link.as_ref().map_or(unlinked, |link| link.phase)
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        self.link.as_ref().map(|link| &link.client)
    }

    pub(crate) fn link_mut(&mut self) -> Result<&mut Link, Error> {
        self.link.as_deref_mut().ok_or(Error::Disconnected)
    }
}
