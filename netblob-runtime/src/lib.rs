//! The sans-IO server and client of netblob. Games depend on the `netblob` crate, which has the guide.
//!
//! Nothing here opens a socket, reads a clock, starts a thread or asks the system for randomness.
#![forbid(unsafe_code)]

mod blob;
mod client;
mod config;
mod connection;
mod endpoint;
mod epoch;
mod error;
mod follower;
mod histogram;
pub mod input;
pub mod load;
mod map;
pub mod matches;
mod packet;
mod registry;
mod replication;
pub mod scene;
mod server;
mod show;
pub mod sim;
mod stats;
mod steady;
mod steering;
mod tick;
pub mod traffic;

pub use blob::{Blob, BlobError, Envelope, Handlers, Progress, SendOptions, Target, TargetKey};
pub use client::{Client, ClientEvent};
pub use config::{Budget, Config, Weight};
pub use error::{DisconnectReason, Error, PacketError, Violation};
pub use replication::{DespawnReason, Finding, FindingKind, Group, Object, Owner, Relevancy, UpdateRate, Viewers};
pub use server::{PacketWriter, Server, ServerEvent, To};
pub use stats::Stats;
pub use tick::{ServerTime, Tick};

/// A packet size that every common transport carries, browsers' included.
pub const PACKET_SIZE: usize = 1000;
