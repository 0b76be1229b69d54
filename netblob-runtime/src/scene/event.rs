//! Events that wait for the scene to reach their tick.

use std::collections::BTreeMap;

use netblob_core::{NetTypeId, ObjectId};

use crate::blob::Blob;
use crate::replication::{DespawnReason, News, Notice};
use crate::tick::Tick;

/// What an event counts for, beside the size of a blob.
const EVENT_BYTES: usize = 192;

/// What [`Client::poll_scene_event`](crate::Client::poll_scene_event) gives. Each `tick` is the one at which it happened.
///
/// Within a tick, spawns come first and despawns last.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SceneEvent {
    /// An object is in the scene from this tick on. A root comes before its subobjects.
    #[non_exhaustive]
    Spawned {
        /// The object.
        id: ObjectId,
        /// Its type.
        kind: NetTypeId,
        /// Its root, if it is a subobject.
        root: Option<ObjectId>,
        /// The server's tick.
        tick: Tick,
    },
    /// The server sent a blob.
    #[non_exhaustive]
    Blob {
        /// The blob.
        blob: Blob,
        /// The server's tick.
        tick: Tick,
    },
    /// An object is gone from this tick on. [`Scene::last_state`](super::Scene::last_state) says how it ended.
    #[non_exhaustive]
    Despawned {
        /// The object.
        id: ObjectId,
        /// Its type.
        kind: NetTypeId,
        /// Whether it is gone for good.
        reason: DespawnReason,
        /// The server's tick.
        tick: Tick,
    },
    /// Events were not polled for so long that the oldest were dropped. [`Scene::objects`](super::Scene::objects) is
    /// still right.
    #[non_exhaustive]
    Dropped {
        /// How many.
        count: u64,
    },
}

impl SceneEvent {
    fn size(&self) -> usize {
        EVENT_BYTES + if let Self::Blob { blob, .. } = self { blob.payload.size() } else { 0 }
    }
}

/// The order within a tick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Spawns,
    Blobs,
    Despawns,
}

pub(crate) struct SceneEvents {
    /// The last part of the key is the order of arrival.
    waiting: BTreeMap<(Tick, Stage, u64), SceneEvent>,
    arrived: u64,
    bytes: usize,
    most_bytes: usize,
    dropped: u64,
}

impl SceneEvents {
    pub(super) fn new(most_bytes: usize) -> Self {
        Self { waiting: BTreeMap::new(), arrived: 0, bytes: 0, most_bytes, dropped: 0 }
    }

    pub(crate) fn add_notice(&mut self, &Notice { id, kind, ref news, .. }: &Notice) {
        match *news {
            News::Spawned { root, at: tick } => {
                self.add(tick, Stage::Spawns, SceneEvent::Spawned { id, kind, root, tick })
            }
            News::Despawned { reason, at: tick } => {
                self.add(tick, Stage::Despawns, SceneEvent::Despawned { id, kind, reason, tick });
            }
            _ => {}
        }
    }

    /// An attachment never comes before the tick at which its object was `born`.
    pub(crate) fn add_blob(&mut self, blob: Blob, born: Option<Tick>) {
        let tick = blob.envelope.sent;
        self.add(tick.max(born.unwrap_or_default()), Stage::Blobs, SceneEvent::Blob { blob, tick });
    }

    fn add(&mut self, tick: Tick, stage: Stage, event: SceneEvent) {
        self.arrived += 1;
        self.bytes += event.size();
        self.waiting.insert((tick, stage, self.arrived), event);
        while self.bytes > self.most_bytes && self.pop().is_some() {
            self.dropped += 1;
        }
    }

    fn pop(&mut self) -> Option<SceneEvent> {
        self.waiting.pop_first().map(|(_, event)| event).inspect(|event| self.bytes -= event.size())
    }

    pub(super) fn poll(&mut self, reached: Tick) -> Option<SceneEvent> {
        if self.dropped > 0 {
            return Some(SceneEvent::Dropped { count: std::mem::take(&mut self.dropped) });
        }
        let (&(tick, ..), _) = self.waiting.first_key_value()?;
        if tick <= reached { self.pop() } else { None }
    }
}
