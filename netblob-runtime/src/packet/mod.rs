//! What every layer needs to write and read a packet. docs/wire-format.md has the grammar.

pub(crate) mod clock;
pub(crate) mod codes;
pub(crate) mod exports;
pub(crate) mod journal;
pub(crate) mod payload;
pub(crate) mod section;
pub(crate) mod status;
pub(crate) mod trail;
pub(crate) mod writer;
