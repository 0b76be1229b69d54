//! Updates that are encoded once, and shared by the connections that need them.

pub(crate) mod body;
pub(crate) mod cache;
