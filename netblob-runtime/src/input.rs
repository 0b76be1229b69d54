//! Input by tick, and what prediction and lag compensation are built on.
//!
//! A client gives [`Client::set_input`](crate::Client::set_input) its controls in every frame, and runs the ticks of
//! [`Client::poll_tick`](crate::Client::poll_tick). The server gets each at its own tick from
//! [`Server::take_input`](crate::Server::take_input). An object that takes input is called a *pawn*.

pub use crate::server::ServerScene;
pub use crate::steering::{Comparison, Confirmed, Difference, Input, SpawnAnswer, SpawnKey};
