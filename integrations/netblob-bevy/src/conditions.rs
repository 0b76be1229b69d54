//! Run conditions, so that one set of systems serves a dedicated server, a host, a guest and a single player.
//!
//! | | Dedicated server | Host, single player | Guest |
//! |---|---|---|---|
//! | [`has_authority`] | yes | yes | |
//! | [`is_connected`], [`is_playing`] | | yes | yes |
//! | [`is_guest`] | | | yes |

use bevy_ecs::prelude::*;

use crate::client::{NetClient, Phase};
use crate::server::NetServer;

/// This app decides the game: its server is running, and it has not joined another.
pub fn has_authority(server: Option<Res<NetServer>>, client: Option<Res<NetClient>>) -> bool {
    server.is_some_and(|server| server.is_running()) && !is_guest(client)
}

/// This app is connected or connecting to a server in another app.
pub fn is_guest(client: Option<Res<NetClient>>) -> bool {
    client.is_some_and(|client| client.is_guest)
}

/// This app has a player whose handshake is complete, so blobs flow.
pub fn is_connected(client: Option<Res<NetClient>>) -> bool {
    client.is_some_and(|client| client.is_connected())
}

/// This app has a player who has been admitted and has the world.
pub fn is_playing(client: Option<Res<NetClient>>) -> bool {
    client.is_some_and(|client| client.phase() == Phase::Playing)
}
