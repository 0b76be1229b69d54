//! The server's state, and what a game asks of it directly.

use std::collections::HashMap;

use bevy_ecs::entity::{EntityHashMap, EntityHashSet, EntityIndexSet};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use netblob::traffic::Traffic;
use netblob::{Budget, ConnectionId, Field, NetRef, Object, ObjectId, Progress, Replicated, Server, Stats, Tick};

use super::admission::Ending;
use crate::directory::Directory;
use crate::error::Cause;
use crate::session::EndReason;

/// The schedule that carries the world over to netblob, in every frame.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Outbound;

/// Settings come before blobs, so that a blob reaches only those who may see its entity, and departures come after
/// them, so that an entity's last blob still has its target.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// In `PreUpdate`, where transports hand over their packets. The others are in [`Outbound`].
    Poll,
    Arrivals,
    Settings,
    Components,
    Blobs,
    Departures,
    Tick,
    Transmit,
}

/// Whether this frame ends with a network tick.
#[derive(Resource, PartialEq)]
pub(super) struct TickDue(pub(super) bool);

/// A resource of the server: maps references to entities, and gives each client's counters.
///
/// A `client` is the entity of its session.
#[derive(Resource)]
pub struct NetServer {
    pub(crate) server: Server,
    pub(crate) directory: Directory,
    /// The sessions that are still there.
    pub(super) connections: EntityHashMap<ConnectionId>,
    /// Each connection's session until netblob has ended it, and why the session closed if that came first.
    pub(super) sessions: HashMap<ConnectionId, (Entity, Option<EndReason>)>,
    /// Entities that began to replicate in this frame.
    pub(super) arrived: EntityIndexSet,
    /// Sessions that got a connection in this frame.
    pub(super) joined: EntityHashSet,
    /// Entities that stopped in this frame. They stay in the directory until its blobs have been queued.
    pub(super) leaving: EntityIndexSet,
    /// One of those that began had been spawned earlier, so a component may have named it before it had an object.
    pub(super) has_late_arrival: bool,
    pub(super) doomed_components: Vec<ObjectId>,
    pub(super) is_running: bool,
    /// Sessions that are held until the game admits them.
    pub(super) unadmitted: EntityHashSet,
    pub(super) endings: Vec<(ConnectionId, Ending)>,
    pub(super) changes_map: bool,
}

impl NetServer {
    pub(crate) fn new(server: Server, is_running: bool) -> Self {
        Self {
            server,
            directory: Directory::default(),
            connections: EntityHashMap::new(),
            sessions: HashMap::new(),
            arrived: EntityIndexSet::new(),
            joined: EntityHashSet::new(),
            leaving: EntityIndexSet::new(),
            has_late_arrival: false,
            doomed_components: Vec::new(),
            is_running,
            unadmitted: EntityHashSet::new(),
            endings: Vec::new(),
            changes_map: false,
        }
    }

    /// The reference to put in a component or a blob, from the moment that the entity has
    /// [`Replicate`](crate::Replicate). For an entity whose commands are still queued, see [`NetServer::replicate`].
    pub fn net_ref(&self, entity: Entity) -> Option<NetRef> {
        self.directory.root(entity).ok().filter(|_| !self.leaving.contains(&entity)).map(NetRef::from)
    }

    /// The entity that a reference names, if it is still replicated.
    pub fn entity(&self, reference: NetRef) -> Option<Entity> {
        self.directory.resolve(reference).filter(|entity| !self.leaving.contains(entity))
    }

    /// Whether a client may see an entity, by the settings at the end of the last frame.
    pub fn is_relevant(&self, entity: Entity, client: Entity) -> bool {
        let root = self.net_ref(entity).and_then(NetRef::id).filter(|_| !self.arrived.contains(&entity));
        let pair = root.zip(self.connection(client).ok());
        pair.is_some_and(|(root, id)| self.server.is_relevant(root, id))
    }

    /// Makes clients jump to the entity's next values instead of [blending](crate::Interpolated) to them.
    ///
    /// # Errors
    /// If the entity is not replicated.
    pub fn teleport(&mut self, entity: Entity) -> Result<(), Cause> {
        self.directory.root(entity)?;
        Ok(self.directory.components(entity).iter().try_for_each(|&(_, id)| self.server.teleport(id))?)
    }

    /// Sends a field although it is equal, which fires `notify = always` and overwrites a client's own prediction.
    ///
    /// # Errors
    /// If no `C` of the entity has been replicated yet.
    pub fn force<C: Replicated>(&mut self, entity: Entity, field: Field<C>) -> Result<(), Cause> {
        Ok(self.server.force(self.object(entity).ok_or(Cause::NotReplicated(entity))?, field)?)
    }

    /// Tells a client that its connection is over, and then closes its session. Blobs still on their way are dropped.
    pub fn disconnect(&mut self, client: Entity) {
        if let Ok(id) = self.connection(client) {
            self.server.disconnect(id);
        }
    }

    /// Gives one client another budget than that of the `Config`.
    ///
    /// # Errors
    /// If the client has gone.
    pub fn set_budget(&mut self, client: Entity, budget: Budget) -> Result<(), Cause> {
        Ok(self.server.set_budget(self.connection(client)?, budget)?)
    }

    /// A client's counters and round trip.
    pub fn stats(&self, client: Entity) -> Option<Stats> {
        self.server.stats(self.connection(client).ok()?)
    }

    /// Where the bits sent so far went, if `Config::record_traffic` is on.
    pub fn traffic(&self) -> Option<Traffic> {
        self.server.traffic()
    }

    /// The size of the largest reliable blob that a client's queues would take, not counting this frame's messages.
    pub fn room(&self, client: Entity) -> usize {
        self.connection(client).map_or(0, |id| self.server.room(id))
    }

    /// The large blobs on their way to a client.
    pub fn uploads(&self, client: Entity) -> impl Iterator<Item = Progress> {
        self.connection(client).into_iter().flat_map(|id| self.server.uploads(id))
    }

    /// The large blobs on their way from a client.
    pub fn downloads(&self, client: Entity) -> impl Iterator<Item = Progress> {
        self.connection(client).into_iter().flat_map(|id| self.server.downloads(id))
    }

    /// The last network tick.
    pub fn current_tick(&self) -> Tick {
        self.server.current_tick()
    }

    pub(crate) fn connection(&self, client: Entity) -> Result<ConnectionId, Cause> {
        self.connections.get(&client).copied().ok_or(Cause::NotAClient(client))
    }

    /// Passes over those that are not clients.
    pub(super) fn connections_of(&self, clients: &[Entity]) -> Vec<ConnectionId> {
        clients.iter().filter_map(|client| self.connections.get(client).copied()).collect()
    }

    pub(super) fn object<C: Replicated>(&self, entity: Entity) -> Option<Object<C>> {
        self.server.object(self.directory.component::<C>(entity).ok()?)
    }
}
