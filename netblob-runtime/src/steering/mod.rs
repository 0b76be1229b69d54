//! Input, from a client's controls to the server's tick, and the reports that steer the client's lead.
//!
//! `client` samples inputs and decides when ticks run, `server` holds them until their tick and reports back, and `format`
//! is how both are spelled. docs/architecture.md follows one input all the way.

mod client;
mod confirmed;
mod format;
mod log;
mod server;
mod spans;
mod value;

pub use confirmed::{Comparison, Confirmed, Difference};
pub use value::{Input, SpawnAnswer, SpawnKey};

pub(crate) use client::{Outlook, Steering};
pub(crate) use format::chain::ChainHead;
pub(crate) use format::report::Feedback;
pub(crate) use server::{Pawns, Reporter, Taken};
pub(crate) use spans::Spans;
