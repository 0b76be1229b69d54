//! The server's side of input: `pawns` holds it until its tick, and each connection's `reporter` says how it arrives.

mod answers;
mod pawns;
mod reporter;

pub(crate) use pawns::{Pawns, Taken};
pub(crate) use reporter::Reporter;
