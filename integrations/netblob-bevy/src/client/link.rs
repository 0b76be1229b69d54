//! The client's session: from its first packet to its end.

use aeronet_io::Session;
use aeronet_io::connection::{self, Disconnect};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use netblob::{Client, DisconnectReason};

use super::resource::{Link, NetClient};
use crate::directory::Directory;
use crate::session::{self, EndReason};

/// On a session, connected or still connecting: it leads to the server.
///
/// There is one connection at a time, and a second session is closed. To connect again, spawn a new session.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ServerLink;

/// A message on the client: a [`ServerLink`] has ended or could not connect. Its replicas have been despawned.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// The session, which is despawned unless the game has only removed the link.
    pub session: Entity,
    /// Why it ended.
    pub reason: EndReason,
}

pub(super) fn note_closed_session(
    closed: On<connection::Disconnected>,
    links: Query<(), With<ServerLink>>,
    mut net: ResMut<NetClient>,
    mut messages: MessageWriter<Disconnected>,
) {
    let (session, reason) = (closed.entity, || EndReason::of_session(&closed.reason));
    if let Some(link) = net.link.as_mut().filter(|link| link.session == session) {
        link.client.transport_ended(DisconnectReason::Transport);
        let own = link.client.disconnect_reason().cloned();
        link.ended = own.map(|own| EndReason::of_connection(own, Some(reason())));
    } else if links.contains(session) {
        messages.write(Disconnected { session, reason: reason() });
    }
}

/// This comes a frame after netblob ends a connection, so that its farewell leaves and its last blobs are read.
pub(super) fn close(
    mut net: ResMut<NetClient>,
    sessions: Query<(), (With<Session>, With<ServerLink>)>,
    mut commands: Commands,
) {
    let Some(link) = net.link.take_if(|link| link.ended.is_some() || !sessions.contains(link.session)) else { return };
    let (session, reason) = (link.session, link.ended.unwrap_or_else(EndReason::removed));
    if let EndReason::Protocol(reason) = &reason
        && sessions.contains(session)
    {
        commands.entity(session).try_remove::<ServerLink>();
        commands.trigger(Disconnect::new(session, session::farewell(reason)));
    }
    for replica in link.directory.entities() {
        commands.entity(replica).try_despawn();
    }
    commands.write_message(Disconnected { session, reason });
}

pub(super) fn receive(
    mut net: ResMut<NetClient>,
    mut sessions: Query<(Entity, &mut Session), With<ServerLink>>,
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    let NetClient { protocol, config, link, now, .. } = &mut *net;
    *now = time.elapsed();
    for (entity, mut session) in &mut sessions {
        let link = link.get_or_insert_with(|| {
            let client = Client::new(protocol, config.clone(), *now);
            Link { session: entity, client, directory: Directory::default(), ended: None }
        });
        if link.session == entity {
            session::drain(&mut session, |packet| link.client.handle_packet(*now, packet));
        } else if link.client.disconnect_reason().is_some() {
            // Its turn comes when the old link has closed, and the handshake is repeated until then.
            session.recv.clear();
        } else {
            commands.trigger(Disconnect::new(entity, "this app already has a server"));
        }
    }
}

pub(super) fn transmit(mut net: ResMut<NetClient>, mut sessions: Query<&mut Session>, time: Res<Time<Real>>) {
    if let Some(link) = &mut net.link
        && let Ok(mut session) = sessions.get_mut(link.session)
    {
        link.client.tick(time.elapsed());
        session::fill(&mut session, |buffer| link.client.poll_transmit(buffer));
    }
}
