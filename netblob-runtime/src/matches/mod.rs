//! The types for a match's beginning, its changes of map and its host.
//!
//! Start from [`Config::hold_connections`](crate::Config::hold_connections), [`Server::resync`](crate::Server::resync)
//! and [`LocalLink`].

mod local_link;

pub use crate::epoch::Epoch;
pub use local_link::LocalLink;
