//! The server's copy of the objects: their quantized states, their recent past, and whose turn it is.

pub(crate) mod audit;
pub(crate) mod history;
pub(crate) mod past;
pub(crate) mod schedule;
pub(crate) mod shadow;
pub(crate) mod staging;
pub(crate) mod store;
