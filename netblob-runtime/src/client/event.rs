//! What a client tells the game.

use std::collections::VecDeque;

use netblob_core::{NetTypeId, ObjectId};

use crate::blob::{Blob, Delivered, Receiver};
use crate::endpoint::Inbox;
use crate::epoch::Epoch;
use crate::error::DisconnectReason;
use crate::registry::Registry;
use crate::replication::{DespawnReason, News, Notice};
use crate::scene::Playback;
use crate::tick::{Clock, Tick};

/// What [`Client::poll_event`](crate::Client::poll_event) gives. Compare a `kind` with a type's `OBJECT_ID`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The handshake is complete.
    #[non_exhaustive]
    Connected {},
    /// Every object that was relevant just after the handshake, or after a [hold](crate::Server::is_held), has arrived:
    /// the time to end a loading screen. It comes at most once in each epoch.
    #[non_exhaustive]
    Synced {
        /// The server's tick.
        tick: Tick,
        /// The epoch that those objects belong to.
        epoch: Epoch,
    },
    /// An object has come. A root comes before its subobjects.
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
    /// Fields of an object have arrived. Until this is polled, further updates give no second one.
    #[non_exhaustive]
    Changed {
        /// The object.
        id: ObjectId,
        /// Its type.
        kind: NetTypeId,
        /// The server's tick of the newest update.
        tick: Tick,
    },
    /// This client has become a root object's owner, or has stopped being it.
    #[non_exhaustive]
    Ownership {
        /// The object.
        id: ObjectId,
        /// Its type.
        kind: NetTypeId,
        /// Whether this client owns it now.
        owned: bool,
        /// The server's tick.
        tick: Tick,
    },
    /// A reference in an object's fields has come to name an object that this client holds.
    #[non_exhaustive]
    Resolved {
        /// The object with the reference.
        id: ObjectId,
        /// Its type.
        kind: NetTypeId,
        /// The object that it refers to.
        target: ObjectId,
        /// The server's tick.
        tick: Tick,
    },
    /// An object has gone. Subobjects go before their root. It can be read until the next event is polled.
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
    /// The server sent a blob.
    #[non_exhaustive]
    Blob {
        /// The blob.
        blob: Blob,
    },
    /// The connection has ended. This is the last event; the objects stay as they were.
    #[non_exhaustive]
    Disconnected {
        /// Why it ended.
        reason: DisconnectReason,
    },
    /// The server has [resynced](crate::Server::resync) this client. Every old object has been despawned, and the
    /// reliable blobs from before have come. No object comes until [`Client::ready`](crate::Client::ready).
    #[non_exhaustive]
    Resync {
        /// The epoch to answer with.
        epoch: Epoch,
    },
}

/// Turns what a packet brings into events.
pub(super) struct EventQueue<'a> {
    pub(super) events: &'a mut VecDeque<ClientEvent>,
    pub(super) playback: Option<&'a mut Playback>,
    pub(super) registry: &'a Registry,
}

impl Inbox for EventQueue<'_> {
    #[inline]
    fn notice(&mut self, notice: Notice) {
        if let Some(playback) = &mut self.playback {
            playback.events.add_notice(&notice);
        }
        self.events.push_back(from_notice(notice));
    }

    #[inline]
    fn blob(&mut self, blob: Delivered, index: u32, clock: Clock, _: &mut Receiver) {
        self.events.push_back(ClientEvent::Blob { blob: blob.into_blob(index, None, clock.tick, self.registry) });
    }
}

#[inline]
fn from_notice(Notice { id, kind, tick, news }: Notice) -> ClientEvent {
    match news {
        News::Spawned { root, .. } => ClientEvent::Spawned { id, kind, root, tick },
        News::Changed => ClientEvent::Changed { id, kind, tick },
        News::Owned(owned) => ClientEvent::Ownership { id, kind, owned, tick },
        News::Resolved { target } => ClientEvent::Resolved { id, kind, target, tick },
        News::Despawned { reason, .. } => ClientEvent::Despawned { id, kind, reason, tick },
    }
}
