//! What every layer needs to write and read a packet.

pub(crate) mod codes;
pub(crate) mod exports;
pub(crate) mod journal;
pub(crate) mod payload;
pub(crate) mod trail;
pub(crate) mod writer;
