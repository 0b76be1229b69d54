//! What the last tick has published.

use netblob_core::ObjectId;

use super::encode::cache::BodyCache;
use super::format::record::Context;
use super::interest::Interest;
use super::watchers::Watchers;
use super::world::store::Store;
use crate::packet::clock::TimeCode;
use crate::registry::Registry;
use crate::tick::{Clock, Tick};

/// What the writers of all connections read, and none changes.
pub(crate) struct Published {
    pub(crate) registry: Registry,
    pub(crate) clock: Clock,
    pub(super) time_code: TimeCode,
    /// Updates say when things changed, for scenes. They are shared, so a client without scenes gets that too.
    pub(super) is_dated: bool,
    /// The roots that the last tick changed have many watchers each, who gain by sharing baselines.
    pub(super) is_crowded: bool,
    pub(super) store: Store,
    pub(super) interest: Interest,
    pub(super) watchers: Watchers,
    pub(super) cache: BodyCache,
}

impl Published {
    #[inline]
    pub(super) fn context(&self, tick: Tick) -> Context {
        Context::new(tick, self.registry.objects.len(), self.is_dated)
    }

    /// Whether the last tick shows an object, or the next will.
    pub(crate) fn has(&self, id: ObjectId) -> bool {
        self.store.lookup(id).is_some()
    }
}
