//! The server and the client, through the public API and on a virtual clock.

#[path = "../model/mod.rs"]
mod model;

mod attachments;
mod blobs;
mod broadcasts;
mod budget;
mod common;
mod conditions;
mod connection;
mod guarantees;
mod interpolation;
mod last_state;
mod link;
mod load;
mod mismatches;
mod objects;
mod push;
mod references;
mod relevancy;
mod sharing;
mod splitting;
