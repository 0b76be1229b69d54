//! The transport over real sockets on loopback. Tests wait for outcomes, and never assert how long they took.

mod admission;
mod certificates;
mod endings;
mod harness;
mod traffic;
