//! The transport over real sockets on loopback. Tests wait for outcomes, and never assert how long they took,
//! except on the virtual clock of a `Rig`.

mod addresses;
mod admission;
#[cfg(feature = "webtransport")]
mod browser;
mod certificates;
mod congestion;
mod endings;
mod harness;
mod path;
mod rig;
mod traffic;
#[cfg(feature = "webtransport")]
mod webtransport;
