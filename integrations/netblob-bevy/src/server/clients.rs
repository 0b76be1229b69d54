//! The server's sessions: from their first packet to their end.

use aeronet_io::Session;
use aeronet_io::connection::{Disconnect, Disconnected};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use netblob::{ConnectionId, DisconnectReason, ServerEvent};

use super::blobs;
use super::resource::{NetServer, Outbound, Step, TickDue};
use crate::session::{self, EndReason};
use crate::setup::NetSystems;

/// On an aeronet server's entity: gives each of its sessions a [`ClientLink`].
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct AcceptClients;

/// On a session: it leads to a client. The session's entity stands for that client everywhere in this crate.
///
/// To check who a client is before it gets anything, insert this yourself instead of using [`AcceptClients`].
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ClientLink;

/// A message on the server: a client has completed the handshake.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ClientConnected {
    /// Its session.
    pub client: Entity,
}

/// A message on the server: a [`ClientLink`] has ended, whether or not it came to be [`ClientConnected`].
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ClientDisconnected {
    /// Its session, which is despawned unless the game has only removed the link.
    pub client: Entity,
    /// Why it ended.
    pub reason: EndReason,
}

pub(super) fn install(app: &mut App) {
    app.add_observer(|closed: On<Disconnected>, mut net: ResMut<NetServer>| {
        lose(&mut net, closed.entity, || EndReason::of_session(&closed.reason));
    })
    .add_observer(|remove: On<Remove<(Session, ClientLink)>>, mut net: ResMut<NetServer>| {
        lose(&mut net, remove.entity, EndReason::removed);
    })
    .add_systems(PreUpdate, (accept, receive, dispatch).chain().in_set(NetSystems::Receive))
    // Polling right after the tick means that the settings never meet a connection that has ended.
    .add_systems(Outbound, (transmit, dispatch).chain().in_set(Step::Transmit));
}

fn accept(
    sessions: Query<(Entity, &ChildOf), Added<Session>>,
    servers: Query<(), With<AcceptClients>>,
    mut commands: Commands,
) {
    for (session, _) in sessions.iter().filter(|(_, server)| servers.contains(server.parent())) {
        commands.entity(session).try_insert(ClientLink);
    }
}

fn receive(
    mut net: ResMut<NetServer>,
    mut sessions: Query<(Entity, &mut Session), With<ClientLink>>,
    time: Res<Time<Real>>,
) {
    let (net, now) = (&mut *net, time.elapsed());
    for (client, mut session) in &mut sessions {
        let id = *net.connections.entry(client).or_insert_with(|| {
            let id = net.server.connect(now);
            net.sessions.insert(id, (client, None));
            net.joined.insert(client);
            id
        });
        session::drain(&mut session, |packet| net.server.handle_packet(now, id, packet));
    }
}

fn transmit(mut net: ResMut<NetServer>, mut sessions: Query<&mut Session>, due: Res<TickDue>, time: Res<Time<Real>>) {
    let net = &mut *net;
    let ids: Vec<_> = if due.0 {
        net.server.tick(time.elapsed());
        net.server.connections().collect()
    } else {
        net.server.urgent().collect()
    };
    for id in ids {
        if let Some(&(client, None)) = net.sessions.get(&id)
            && let Ok(mut session) = sessions.get_mut(client)
        {
            session::fill(&mut session, |buffer| net.server.poll_transmit(id, buffer));
        }
    }
}

fn dispatch(world: &mut World) {
    let client = |world: &World, id| world.resource::<NetServer>().sessions[&id].0;
    while let Some(event) = world.resource_mut::<NetServer>().server.poll_event() {
        match event {
            ServerEvent::Connected { connection: id, .. } => {
                _ = world.write_message(ClientConnected { client: client(world, id) })
            }
            ServerEvent::Blob { sender, blob, .. } => blobs::receive(world, client(world, sender), &blob),
            ServerEvent::Disconnected { connection: id, reason, .. } => end(world, id, reason),
            ServerEvent::Finding(finding) => log::warn!("{finding}"),
            _ => {}
        }
    }
}

/// The session went before netblob had ended its connection.
fn lose(net: &mut NetServer, client: Entity, reason: impl FnOnce() -> EndReason) {
    if let Some(id) = net.connections.remove(&client) {
        net.server.transport_ended(id, DisconnectReason::Transport);
        net.sessions.insert(id, (client, Some(reason())));
    }
}

fn end(world: &mut World, id: ConnectionId, reason: DisconnectReason) {
    let mut net = world.resource_mut::<NetServer>();
    let Some((client, lost)) = net.sessions.remove(&id) else { return };
    if lost.is_none() {
        net.connections.remove(&client);
        world.trigger(Disconnect::new(client, session::farewell(&reason)));
        world.flush();
    }
    world.write_message(ClientDisconnected { client, reason: EndReason::of_connection(reason, lost) });
}
