//! Updates that are encoded once, and shared by the connections that need them.

pub(crate) mod body;
pub(crate) mod body_cache;
pub(crate) mod delta_cache;
