//! The server's sessions: from their first packet to their end.

use aeronet_io::Session;
use aeronet_io::connection::{Disconnect, Disconnected};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use netblob::{ConnectionId, DisconnectReason, ServerEvent};

use super::admission::{ClientReady, NOT_RUNNING};
use super::blobs;
use super::resource::{NetServer, Outbound, Step, TickDue};
use crate::mailbox;
use crate::session::{self, EndReason};
use crate::setup::NetSystems;

/// On an aeronet server's entity: gives each of its sessions a [`ClientLink`].
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct AcceptClients;

/// On a session: it leads to a client. The session's entity stands for that client everywhere in this crate.
///
/// Insert it yourself, in place of [`AcceptClients`], to choose among a server's sessions.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ClientLink;

/// An event and a message on the server: a client has completed the handshake.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct ClientConnected {
    /// Its session.
    pub client: Entity,
}

/// An event and a message on the server: a [`ClientLink`] has ended, whether or not it came to be [`ClientConnected`].
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct ClientDisconnected {
    /// Its session, which is despawned unless the game has only removed the link. An observer still finds it, unless
    /// aeronet or the game has closed it first.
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
    .configure_sets(PreUpdate, Step::Poll.in_set(NetSystems::Receive))
    .add_systems(PreUpdate, (accept, receive).chain().in_set(Step::Poll))
    .add_systems(PreUpdate, dispatch.after(Step::Poll).in_set(NetSystems::Receive))
    .add_systems(Outbound, (tick.in_set(Step::Tick), transmit.in_set(Step::Transmit)))
    // Polling right after the tick means that the settings never meet a connection that has ended.
    .add_systems(Outbound, dispatch.after(Step::Transmit));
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
    mut commands: Commands,
) {
    let now = time.elapsed();
    for (client, mut session) in &mut sessions {
        let id = match net.connection(client) {
            Ok(id) => id,
            Err(_) if net.is_running => {
                let id = net.server.connect(now);
                net.add_client(client, id);
                id
            }
            Err(_) => {
                session.recv.clear();
                commands.trigger(Disconnect::new(client, NOT_RUNNING));
                continue;
            }
        };
        session::drain(&mut session, |packet| net.server.handle_packet(now, id, packet));
    }
}

fn tick(mut net: ResMut<NetServer>, due: Res<TickDue>, time: Res<Time<Real>>) {
    if due.0 {
        net.server.tick(time.elapsed());
    }
}

fn transmit(mut net: ResMut<NetServer>, mut sessions: Query<&mut Session>, due: Res<TickDue>) {
    let net = &mut *net;
    let ids: Vec<_> = if due.0 { net.server.connections().collect() } else { net.server.urgent().collect() };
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
                mailbox::announce(world, ClientConnected { client: client(world, id) });
            }
            ServerEvent::Ready { connection: id, .. } => {
                mailbox::announce(world, ClientReady { client: client(world, id) });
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
    net.unadmitted.remove(&client);
    let is_open = lost.is_none();
    let reason = EndReason::of_connection(reason, lost);
    if is_open {
        net.connections.remove(&client);
    }
    let farewell = reason.farewell();
    mailbox::announce(world, ClientDisconnected { client, reason });
    if is_open {
        world.trigger(Disconnect::new(client, farewell));
        world.flush();
    }
}
