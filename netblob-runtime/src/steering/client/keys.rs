//! The answers that a client has had to its spawn keys.

use std::collections::{BTreeMap, BTreeSet};

use netblob_core::ObjectId;

use crate::steering::value::{SpawnAnswer, SpawnKey};
use crate::tick::Tick;

/// Bounds what a server can make a client hold.
const MOST_KEPT: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Keys {
    /// The object of each key, or `None` if it is gone.
    objects: BTreeMap<SpawnKey, Option<ObjectId>>,
    by_object: BTreeMap<ObjectId, SpawnKey>,
    /// The keys whose object has not arrived. They have no answer yet.
    waiting: BTreeSet<SpawnKey>,
    /// Every key up to this tick that was used is here, or has been forgotten.
    settled: Option<Tick>,
    /// The keys up to this tick are from before a resync.
    cleared: Option<Tick>,
}

impl Keys {
    /// From now on every key up to this tick is gone, as all objects are.
    pub(super) fn clear(&mut self, up_to: Option<Tick>) {
        *self = Self { settled: self.settled, cleared: up_to, ..Self::default() };
    }

    /// An answer never changes once it has been given, but for a resync.
    pub(super) fn add(&mut self, key: SpawnKey, object: Option<ObjectId>) {
        if Some(key.tick) <= self.cleared {
            return;
        }
        match (self.objects.contains_key(&key), object) {
            (false, Some(id)) => {
                self.by_object.insert(id, key);
                self.waiting.insert(key);
            }
            (false, None) => {}
            (true, None) if self.waiting.remove(&key) => self.remove(key),
            (true, _) => return,
        }
        self.objects.insert(key, object);
    }

    fn remove(&mut self, key: SpawnKey) {
        if let Some(Some(id)) = self.objects.remove(&key) {
            self.by_object.remove(&id);
        }
        self.waiting.remove(&key);
    }

    pub(super) fn settle(&mut self, tick: Tick) {
        self.settled = self.settled.max(Some(tick));
    }

    /// Due after each packet. The answers from before the `oldest` tick are forgotten.
    pub(super) fn review(&mut self, oldest: Tick, holds: impl Fn(ObjectId) -> bool) {
        self.waiting.retain(|key| !self.objects.get(key).copied().flatten().is_some_and(&holds));
        while let Some((&key, _)) = self.objects.first_key_value()
            && ((key.tick < oldest && !self.waiting.contains(&key)) || self.objects.len() > MOST_KEPT)
        {
            self.remove(key);
        }
    }

    pub(super) fn answer(&self, key: SpawnKey) -> Option<SpawnAnswer> {
        match self.objects.get(&key) {
            Some(_) if self.waiting.contains(&key) => None,
            Some(object) => Some(object.map_or(SpawnAnswer::Gone, SpawnAnswer::Spawned)),
            None if Some(key.tick) <= self.cleared => Some(SpawnAnswer::Gone),
            None => (Some(key.tick) <= self.settled).then_some(SpawnAnswer::Refused),
        }
    }

    pub(super) fn key_of(&self, object: ObjectId) -> Option<SpawnKey> {
        self.by_object.get(&object).copied()
    }
}
