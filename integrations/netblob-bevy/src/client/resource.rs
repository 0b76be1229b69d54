//! The client's state, and what a game asks of it directly.

use std::time::Duration;

use bevy_ecs::prelude::*;
use netblob::traffic::Traffic;
use netblob::{Client, Config, Error, NetRef, Progress, Protocol, ServerTime, Stats, Tick};

use crate::directory::Directory;
use crate::error::Cause;
use crate::session::EndReason;
use crate::setup::NetComponent;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Interpolate,
    Blobs,
}

/// One session's connection.
pub(super) struct Link {
    pub(super) session: Entity,
    pub(super) client: Client,
    pub(super) directory: Directory,
    /// Once this is set, the link is closed at the start of the next frame.
    pub(super) ended: Option<EndReason>,
}

/// A resource of the client: maps references to entities, and gives the connection's counters and clock.
#[derive(Resource)]
pub struct NetClient {
    pub(super) protocol: Protocol,
    pub(super) config: Config,
    pub(super) link: Option<Link>,
    /// Replicas that have left, but that this frame's messages speak of.
    pub(super) lingering: Vec<Entity>,
    pub(super) now: Duration,
}

impl NetClient {
    pub(super) fn new(protocol: Protocol, config: Config) -> Self {
        Self { protocol, config, link: None, lingering: Vec::new(), now: Duration::ZERO }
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

    /// Writes every replicated field of a replica's component again, to undo the client's own prediction.
    ///
    /// # Errors
    /// If the server gave this entity no `C`.
    pub fn reset<C: NetComponent>(&mut self, entity: Entity, value: &mut C) -> Result<(), Cause> {
        let link = self.link_mut()?;
        // Whatever arrived has been applied and notified already.
        link.client.reset(link.directory.component::<C>(entity)?, value)?;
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

    /// The moment that [`Interpolated`](crate::Interpolated) shows in this frame, on the server's `Time<Real>`.
    pub fn render_time(&self) -> Option<ServerTime> {
        self.client().map(|client| client.render_time(self.now))
    }

    pub(super) fn client(&self) -> Option<&Client> {
        self.link.as_ref().map(|link| &link.client)
    }

    pub(super) fn link_mut(&mut self) -> Result<&mut Link, Error> {
        self.link.as_mut().ok_or(Error::Disconnected)
    }
}
