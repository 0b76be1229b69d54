//! What the last tick has published.

use netblob_core::ObjectId;

use super::encode::body_cache::BodyCache;
use super::interest::Interest;
use super::world::store::Store;
use crate::packet::clock::TimeCode;
use crate::registry::Registry;
use crate::tick::Clock;

/// What the writers of all connections read, and none changes.
pub(crate) struct Published {
    pub(crate) registry: Registry,
    pub(crate) clock: Clock,
    pub(super) time_code: TimeCode,
    pub(super) store: Store,
    pub(super) interest: Interest,
    pub(super) cache: BodyCache,
}

impl Published {
    /// Whether the last tick shows an object, or the next will.
    pub(crate) fn has(&self, id: ObjectId) -> bool {
        self.store.lookup(id).is_some()
    }
}
