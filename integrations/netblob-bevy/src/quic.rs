//! netblob-quic as the transport, with its types.
//!
//! A server spawns a [`QuicListener`], and a client a [`QuicLink`]. Both work beside aeronet sessions.

use std::net::SocketAddr;

use aeronet_io::connection::{DisconnectReason, Disconnected};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use bevy_time::{Real, Time};
pub use netblob_quic::{Fingerprint, Identity, QuicClient, QuicServer, ServerOptions, SetupError, Trust};

use crate::client::{self, NetClient, ServerLink};
use crate::server::{self, ClientLink, NetServer};
use crate::session::OwnTransport;

/// Accepts clients. Each gets a session: a child of this entity with a [`QuicPeer`]. Despawn it to end them all.
#[derive(Component)]
pub struct QuicListener(SyncCell<QuicServer>);

impl QuicListener {
    /// Takes over a server that is bound already.
    pub fn new(server: QuicServer) -> Self {
        Self(SyncCell::new(server))
    }

    /// The transport, for its counters and simulated faults.
    pub fn transport(&mut self) -> &mut QuicServer {
        self.0.get()
    }
}

/// On a client's session: what it presented. To check the token before the client gets anything, turn on
/// `Config::hold_connections`.
#[derive(Component)]
#[non_exhaustive]
pub struct QuicPeer {
    /// What the client gave to [`QuicClient::connect`].
    pub token: Vec<u8>,
    /// Where it connected from.
    pub address: SocketAddr,
}

/// A session that leads to a server. Despawn it, or call [`NetClient::disconnect`], to leave.
#[derive(Component)]
#[require(ServerLink, OwnTransport)]
pub struct QuicLink(SyncCell<QuicClient>);

impl QuicLink {
    /// Takes over a client that has begun to connect.
    pub fn new(client: QuicClient) -> Self {
        Self(SyncCell::new(client))
    }

    /// The transport, for its counters and simulated faults.
    pub fn transport(&mut self) -> &mut QuicClient {
        self.0.get()
    }
}

pub(crate) fn install_server(app: &mut App) {
    app.add_systems(PreUpdate, receive_from_clients.in_set(server::Step::Poll))
        .add_systems(server::Outbound, send_to_clients.in_set(server::Step::Transmit));
}

pub(crate) fn install_client(app: &mut App) {
    app.add_systems(PreUpdate, receive_from_server.in_set(client::Step::Poll))
        .add_systems(PostUpdate, send_to_server.in_set(client::Step::Transmit));
}

fn receive_from_clients(
    mut net: ResMut<NetServer>,
    mut listeners: Query<(Entity, &mut QuicListener)>,
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    let now = time.elapsed();
    for (entity, mut listener) in &mut listeners {
        let quic = listener.transport();
        if let Err(error) = quic.receive(now, &mut net.server) {
            log::warn!("cannot read the socket of {entity}: {error}");
        }
        while let Some(request) = quic.poll_request() {
            let peer = QuicPeer { token: request.token().to_vec(), address: request.address() };
            if !net.is_running() {
                quic.refuse(request, server::NOT_RUNNING);
            } else if let Ok(id) = quic.accept(request, now, &mut net.server) {
                net.add_client(commands.spawn((ClientLink, OwnTransport, peer, ChildOf(entity))).id(), id);
            }
        }
    }
}

fn send_to_clients(mut net: ResMut<NetServer>, mut listeners: Query<&mut QuicListener>) {
    for mut listener in &mut listeners {
        listener.transport().send(&mut net.server);
    }
}

fn receive_from_server(
    mut net: ResMut<NetClient>,
    mut links: Query<(Entity, &mut QuicLink), With<ServerLink>>,
    mut commands: Commands,
) {
    let now = net.now;
    for (entity, mut quic) in &mut links {
        if let Some(link) = net.link_of(entity, &mut commands)
            && let Err(error) = quic.transport().receive(now, &mut link.client)
        {
            // netblob's own reason would say less.
            link.ended = Some(crate::EndReason::Session(error.to_string()));
            commands.trigger(Disconnected { entity, reason: DisconnectReason::by_error(error) });
        }
    }
}

fn send_to_server(mut net: ResMut<NetClient>, mut links: Query<&mut QuicLink>) {
    if let Some(link) = &mut net.link
        && let Ok(mut quic) = links.get_mut(link.session)
    {
        quic.transport().send(&mut link.client);
    }
}
