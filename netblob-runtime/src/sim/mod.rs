//! A bad network that does the same thing for the same seed, for testing games. Another release of netblob may
//! play a seed differently.
//!
//! [`Link`] is one direction of it, and can be put around a real socket. [`Network`] joins a server and its clients with
//! links, in memory and on a virtual clock.

mod link;
mod network;

pub use link::{Faults, Link};
pub use network::Network;
