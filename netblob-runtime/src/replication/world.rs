//! The state that all connections share.

use super::cache::Cache;
use super::interest::Interest;
use super::store::Store;
use crate::registry::Registry;
use crate::tick::Clock;

/// What the writers of all connections read, and none changes.
pub(crate) struct World {
    pub(crate) registry: Registry,
    pub(crate) clock: Clock,
    pub(super) store: Store,
    pub(super) interest: Interest,
    pub(super) cache: Cache,
}
