//! The transport over real sockets on loopback. Tests wait for outcomes, and never assert how long they took,
//! except on the virtual clock of a `Rig`.

mod addresses;
mod admission;
mod certificates;
mod congestion;
mod endings;
mod harness;
mod path;
mod rig;
mod traffic;
