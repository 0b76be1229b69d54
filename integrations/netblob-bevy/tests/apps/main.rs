//! Headless apps, joined in memory through a faulty link or by a WebSocket on loopback.

mod blobs;
mod entities;
mod game;
mod interest;
mod references;
mod rig;
mod sessions;
mod timing;
mod websocket;
