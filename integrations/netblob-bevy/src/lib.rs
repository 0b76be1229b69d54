//! Bevy plugins for [netblob]: replication, blobs as messages and events, and prediction, over QUIC or [aeronet_io]
//! sessions.
//!
//! Add [`ServerPlugin`], [`ClientPlugin`] or both, and register the game's types on both sides with [`NetApp`].
//!
//! | | Server | Client |
//! |---|---|---|
//! | Sessions | [`AcceptClients`], [`ClientLink`] | [`ServerLink`], [`host::HostLink`] |
//! | Their events | [`ClientConnected`], [`ClientDisconnected`] | [`Connected`], [`Synced`], [`Disconnected`] |
//! | Entities | [`Replicate`], [`OwnedBy`], [`NetRelevancy`] | [`Replica`], [`Owned`], [`Interpolated`], [`Notified`] |
//! | Blobs | [`ToClients`], [`FromClient`] | [`ToServer`], [`FromServer`] |
//! | Input | [`predict::Pawn`], [`predict::Rewound`] | [`predict::Predicted`] |
//! | Calls and counters | [`NetServer`] | [`NetClient`] |
//!
//! Start with the [`guide`], and import the [`prelude`].
#![forbid(unsafe_code)]
#![expect(clippy::type_complexity, reason = "a Bevy query is spelled out as a type")]

mod app;
mod client;
pub mod conditions;
mod directory;
mod error;
pub mod host;
mod mailbox;
pub mod mapping;
mod outbox;
mod plugins;
pub mod predict;
pub mod prelude;
#[cfg(feature = "quic")]
pub mod quic;
mod route;
pub mod rule;
mod server;
mod session;
mod setup;
#[cfg(feature = "state")]
pub mod state;

pub use app::NetApp;
pub use client::{
    Connected, Departed, Disconnected, FromServer, Interpolated, NetClient, Notified, Owned, Replica, Resolved,
    ServerLink, Synced, ToServer,
};
pub use error::{Cause, NetError};
pub use plugins::{ClientPlugin, ServerPlugin};
pub use server::{
    AcceptClients, Audiences, ClientConnected, ClientDisconnected, ClientLink, FromClient, Groups, NetPriority,
    NetRelevancy, NetServer, NetUpdateRate, OwnedBy, Replicate, ShownTo, ToClients, Viewpoints,
};
pub use session::EndReason;
pub use setup::{NetComponent, NetSystems};

/// Changes of map, and spectators. Logins and kicks are methods of [`NetServer`].
pub mod matches {
    pub use crate::client::LoadMap;
    pub use crate::server::{ClientReady, Spectates};
}

/// A priority for each client. [`NetPriority`] is the one for all.
pub mod priority {
    pub use crate::server::PriorityFor;
}

/// What a client draws: the world a little in the past. Turn on `Config::scenes` at both ends to have it all at one time.
pub mod scene {
    pub use crate::client::{Departing, FromScene, InScene};
}

#[cfg(doc)]
#[doc = include_str!("../guide.md")]
pub mod guide {}
