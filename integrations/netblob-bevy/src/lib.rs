//! Bevy plugins for [netblob]: replicated components, and blobs as messages, over [aeronet_io] sessions.
//!
//! Add [`ServerPlugin`] or [`ClientPlugin`], and register the game's types on both sides with [`NetApp`].
//!
//! | | Server | Client |
//! |---|---|---|
//! | Sessions | [`AcceptClients`], [`ClientLink`] | [`ServerLink`] |
//! | Their messages | [`ClientConnected`], [`ClientDisconnected`] | [`Connected`], [`Synced`], [`Disconnected`] |
//! | Entities | [`Replicate`], [`OwnedBy`], [`NetRelevancy`] | [`Replica`], [`Owned`], [`Interpolated`], [`Notified`] |
//! | Blobs | [`ToClients`], [`FromClient`] | [`ToServer`], [`FromServer`] |
//! | References and counters | [`NetServer`] | [`NetClient`] |
//!
//! Start with the [`guide`].
#![forbid(unsafe_code)]

mod app;
mod client;
mod directory;
mod error;
mod route;
mod server;
mod session;
mod setup;

pub use app::NetApp;
pub use client::{
    ClientPlugin, Connected, Departed, Disconnected, FromServer, Interpolated, NetClient, Notified, Owned, Replica,
    Resolved, ServerLink, Synced, ToServer,
};
pub use error::{Cause, NetError};
pub use server::{
    AcceptClients, Audiences, ClientConnected, ClientDisconnected, ClientLink, FromClient, Groups, NetPriority,
    NetRelevancy, NetServer, NetUpdateRate, OwnedBy, Replicate, ServerPlugin, ShownTo, ToClients, Viewpoints,
};
pub use session::EndReason;
pub use setup::{NetComponent, NetSystems};

#[cfg(doc)]
#[doc = include_str!("../guide.md")]
pub mod guide {}
