//! The client's session: from its first packet to its end.

use aeronet_io::Session;
use aeronet_io::connection::{self, Disconnect};
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use netblob::{Client, DisconnectReason};

use super::departures;
use super::resource::{Link, NetClient};
use crate::mailbox::{self, Mailbox};
use crate::session::{self, EndReason, Open, OwnTransport};

/// On a session, connected or still connecting: it leads to the server.
///
/// There is one connection at a time, and a second session is closed. To connect again, spawn a new session.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct ServerLink;

/// Spawn this in an app with both plugins to play on its own server. With no other client, that is single player.
///
/// The entity is the session at both ends, so it can be named in [`OwnedBy`](crate::OwnedBy) at once. The player is a
/// client like any other, with the same events, blobs and markers. But its replicas are the server's own entities, whose
/// components it leaves alone. If the server despawns one, a last blob or notify names an empty stand-in.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(ServerLink, OwnTransport)]
pub struct HostLink;

/// An event and a message on the client: a [`ServerLink`] has ended or could not connect. Its replicas have been despawned.
#[derive(Message, Event, Clone, Debug)]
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
    mut commands: Commands,
) {
    let (session, reason) = (closed.entity, || EndReason::of_session(&closed.reason));
    if let Some(link) = net.link.as_mut().filter(|link| link.session == session) {
        link.client.transport_ended(DisconnectReason::Transport);
        let own = link.client.disconnect_reason().cloned();
        link.ended = link.ended.take().or(own.map(|own| EndReason::of_connection(own, Some(reason()))));
    } else if links.contains(session) {
        let reason = reason();
        commands.queue(move |world: &mut World| mailbox::announce(world, Disconnected { session, reason }));
    }
}

/// This comes a frame after netblob ends a connection at the earliest, so that its farewell leaves. It also waits for
/// the last messages that name replicas to expire.
pub(super) fn close(
    mut net: ResMut<NetClient>,
    mut mailbox: ResMut<Mailbox>,
    sessions: Query<(), (Open, With<ServerLink>)>,
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    net.now = time.elapsed();
    let Some(link) = net.link.as_mut() else { return };
    let session = link.session;
    if link.ended.is_none() && !sessions.contains(session) {
        link.client.transport_ended(DisconnectReason::Transport);
        link.ended = Some(EndReason::removed());
    }
    let Some(reason) = link.ended.clone() else { return };
    if sessions.contains(session) {
        commands.entity(session).try_remove::<ServerLink>();
        commands.trigger(Disconnect::new(session, reason.farewell()));
    }
    if link.last_messages.is_some_and(|frame| !mailbox.await_expiry(frame)) {
        return;
    }
    let replicas: Vec<_> = link.directory.entities().chain(link.predicted_spawns.values().copied()).collect();
    net.link = None;
    commands.queue(move |world: &mut World| {
        replicas.into_iter().for_each(|replica| departures::release(world, replica, false));
        mailbox::announce(world, Disconnected { session, reason });
    });
}

impl NetClient {
    /// The link of a session that is open, which is made if there is none yet.
    pub(crate) fn link_of(&mut self, session: Entity, commands: &mut Commands) -> Option<&mut Link> {
        let Self { protocol, config, link, now, .. } = self;
        let new = || Box::new(Link::new(session, Client::new(protocol, config.clone(), *now)));
        let link = link.get_or_insert_with(new);
        // After an old link has ended, this session's turn comes when that has closed.
        if link.session != session && link.client.disconnect_reason().is_none() {
            commands.trigger(Disconnect::new(session, "this app already has a server"));
        }
        Some(&mut **link).filter(|link| link.session == session)
    }
}

pub(super) fn receive(
    mut net: ResMut<NetClient>,
    mut sessions: Query<(Entity, &mut Session), With<ServerLink>>,
    mut commands: Commands,
) {
    let now = net.now;
    for (entity, mut session) in &mut sessions {
        match net.link_of(entity, &mut commands) {
            Some(link) => session::drain(&mut session, |packet| link.client.handle_packet(now, packet)),
            None => session.recv.clear(),
        }
    }
}

pub(super) fn note_role(mut net: ResMut<NetClient>, sessions: Query<Has<HostLink>, With<ServerLink>>) {
    net.has_session = !sessions.is_empty();
    net.is_guest = net.link.as_ref().map_or(sessions.iter().any(|is_host| !is_host), |link| link.host.is_none());
}

pub(super) fn tick(mut net: ResMut<NetClient>) {
    let now = net.now;
    if let Some(link) = &mut net.link {
        if std::mem::take(&mut link.ends_after_blobs) {
            link.client.disconnect_after_blobs();
        }
        link.client.tick(now);
    }
}

pub(super) fn transmit(mut net: ResMut<NetClient>, mut sessions: Query<&mut Session>) {
    if let Some(link) = &mut net.link
        && let Ok(mut session) = sessions.get_mut(link.session)
    {
        session::fill(&mut session, |buffer| link.client.poll_transmit(buffer));
    }
}
