//! Headless apps, joined in memory through a faulty link, or by a WebSocket or QUIC on loopback.

mod blobs;
mod components;
mod entities;
mod events;
mod game;
mod host;
mod interest;
mod kit;
mod matches;
mod prediction;
mod quic;
mod references;
mod relationships;
mod resources;
mod rig;
mod scenes;
mod sessions;
mod timing;
mod websocket;
