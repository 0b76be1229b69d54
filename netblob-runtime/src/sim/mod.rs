//! A bad network that does the same thing for the same seed, for testing games. Another release of netblob may
//! play a seed differently.
//!
//! [`Link`] is one direction of it, and can be put around a real socket. It has [`Faults`], and may have a [`Capacity`].
//! [`Network`] joins a server and its clients with links, in memory and on a virtual clock.

mod bottleneck;
mod capacity;
mod download;
mod link;
mod machine;
mod network;
mod recording;

pub use capacity::Capacity;
pub use link::{Faults, Link, LinkStats};
pub use network::{Frame, Network};
pub use recording::{Recording, RecordingError};
