//! Who may play: starting and stopping, logins, kicks and changes of map.

use std::time::Duration;

use bevy_ecs::prelude::*;
use netblob::ConnectionId;

use super::resource::NetServer;
use crate::error::Cause;

pub(crate) const NOT_RUNNING: &str = "the server is not running";

/// An event and a message on the server: a client has loaded the map of the last [`NetServer::change_map`].
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct ClientReady {
    /// Its session.
    pub client: Entity,
}

/// How a connection ends once this frame's blobs have been queued.
pub(super) enum Ending {
    AfterBlobs,
    Kick(String),
}

/// # Admission
impl NetServer {
    /// Whether it takes clients. It does from the start, unless the plugin was made [`stopped`](crate::ServerPlugin::stopped).
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// Takes clients again.
    pub fn start(&mut self) {
        self.is_running = true;
    }

    /// Disconnects every client, and turns new ones away. The entities stay, and are sent to those who join after a start.
    pub fn stop(&mut self) {
        self.is_running = false;
        self.connections.values().for_each(|&id| self.server.disconnect(id));
    }

    /// The sessions of all clients, in no particular order.
    pub fn clients(&self) -> impl Iterator<Item = Entity> {
        self.connections.keys().copied()
    }

    /// Like [`NetServer::disconnect`], but first delivers the blobs sent so far, those of this frame included.
    pub fn disconnect_after_blobs(&mut self, client: Entity) {
        self.endings.extend(self.connection(client).ok().map(|id| (id, Ending::AfterBlobs)));
    }

    /// Lets a client that `Config::hold_connections` holds into the game. Until then it gets no entity and no broadcast.
    ///
    /// # Errors
    /// If the client has gone.
    pub fn admit(&mut self, client: Entity) -> Result<(), Cause> {
        let id = self.connection(client)?;
        self.unadmitted.remove(&client);
        Ok(self.server.admit(id)?)
    }

    /// Whether a client is in the game, or will be once it has loaded. Check it before acting on a client's blob.
    pub fn is_admitted(&self, client: Entity) -> bool {
        self.connections.contains_key(&client) && !self.unadmitted.contains(&client)
    }

    /// Refuses or removes a client. Both ends get `DisconnectReason::Kicked` with the first 200 bytes of the reason.
    pub fn kick(&mut self, client: Entity, reason: impl Into<String>) {
        self.endings.extend(self.connection(client).ok().map(|id| (id, Ending::Kick(reason.into()))));
    }

    /// Takes all entities away from every admitted client, and sends it [`LoadMap`](crate::matches::LoadMap) behind the
    /// blobs of this frame. It gets nothing of the new world before it has called [`ready`](crate::NetClient::ready).
    ///
    /// Name the map in a blob [to `many`](crate::ToClients::many) of the [`clients`](NetServer::clients), as a broadcast
    /// passes over those that are still loading the last one.
    pub fn change_map(&mut self) {
        self.changes_map = true;
    }

    /// Gives one connection another timeout at both ends, so that its game may block for that long while it loads.
    ///
    /// # Errors
    /// If the client has gone.
    pub fn set_timeout(&mut self, client: Entity, timeout: Duration) -> Result<(), Cause> {
        Ok(self.server.set_timeout(self.connection(client)?, timeout)?)
    }

    /// Makes a connection that a transport has opened a session's.
    pub(crate) fn add_client(&mut self, client: Entity, id: ConnectionId) {
        self.connections.insert(client, id);
        self.sessions.insert(id, (client, None));
        self.joined.insert(client);
        if self.server.is_held(id) {
            self.unadmitted.insert(client);
        }
    }
}

/// These follow the frame's blobs, which the connections would otherwise no longer take.
pub(super) fn follow_blobs(mut net: ResMut<NetServer>) {
    let net = &mut *net;
    if std::mem::take(&mut net.changes_map) {
        for (_, &id) in net.connections.iter().filter(|(client, _)| !net.unadmitted.contains(*client)) {
            // A connection that is ending needs no map.
            _ = net.server.resync(id).and_then(|_| net.server.admit(id));
        }
    }
    for (id, ending) in net.endings.drain(..) {
        match ending {
            Ending::AfterBlobs => net.server.disconnect_after_blobs(id),
            Ending::Kick(reason) => net.server.kick(id, &reason),
        }
    }
}
