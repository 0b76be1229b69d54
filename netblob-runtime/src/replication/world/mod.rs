//! The state that all connections share.

pub(crate) mod audit;
pub(crate) mod history;
pub(crate) mod schedule;
pub(crate) mod store;

use super::encode::cache::Cache;
use super::interest::Interest;
use super::world::store::Store;
use crate::registry::Registry;
use crate::tick::Clock;

/// What the writers of all connections read, and none changes.
pub(crate) struct World {
    pub(crate) registry: Registry,
    pub(crate) clock: Clock,
    pub(in crate::replication) store: Store,
    pub(in crate::replication) interest: Interest,
    pub(in crate::replication) cache: Cache,
}
