//! Takes snapshots: updates that are fixed as of one tick, and travel as reliable blobs. The server's `snapshots` decides
//! when one is needed.

use netblob_core::ObjectId;

use super::Outbound;
use super::records::{self, Record};
use super::replica::Replica;
use crate::packet::payload::Payload;
use crate::replication::encode::body::{Key, Source};
use crate::replication::format::record::REPLICA_ORDER;
use crate::replication::format::view::View;
use crate::replication::ids::ReplicaId;
use crate::replication::published::Published;
use crate::tick::Tick;

/// A snapshot up to this size is cheap enough to send beside ordinary updates, which then need not wait for it.
const SMALL_SNAPSHOT: usize = 256;

pub(crate) struct Snapshot {
    pub(crate) tick: Tick,
    pub(crate) payload: Payload,
    /// Its root is paused until it is [delivered](Outbound::on_snapshot_delivered).
    pub(crate) pauses: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SnapshotForm {
    /// It may arrive among the root's ordinary updates, so it depends on none of them.
    Absolute,
    /// The root is paused, so it may be a difference.
    InPlaceOfUpdates,
}

impl Outbound {
    /// Whether the client has acknowledged a root's state of this tick or a later one.
    pub(crate) fn client_has(&self, id: ReplicaId, tick: Tick) -> bool {
        self.replicas.get(id).client_has(tick)
    }

    pub(crate) fn is_paused(&self, id: ReplicaId) -> bool {
        self.replicas.get(id).is_paused
    }

    /// The tick of a root's newest update that has been sent, if one has.
    pub(crate) fn last_sent(&self, id: ReplicaId) -> Option<Tick> {
        Some(self.replicas.get(id)).filter(Replica::has_been_sent).map(|replica| replica.sent)
    }

    /// Holds back a replica's ordinary updates until [`Outbound::resume`].
    pub(crate) fn pause(&mut self, id: ReplicaId) {
        self.replicas.pause(id);
    }

    pub(crate) fn resume(&mut self, id: ReplicaId) {
        self.replicas.resume(id);
        self.backlog.on_lost(id);
    }

    /// About the size that an absolute snapshot would have now.
    pub(crate) fn snapshot_size(&mut self, id: ReplicaId, world: &Published) -> usize {
        let key = self.replicas.get(id).key();
        let key = Key { unsettled: key.unsettled | View::ABSOLUTE, ..key };
        self.encoder.encode(key, Source::Published, &world.store, &world.registry).payload.bit_len() / 8
    }

    /// A snapshot of what the last tick shows.
    pub(crate) fn snapshot(&mut self, id: ReplicaId, form: SnapshotForm, world: &Published) -> Snapshot {
        let tick = world.clock.tick;
        // The client will hold a version that no packet's acknowledgement speaks of, so differences must wait.
        let unsettle = |outbound: &mut Self| outbound.replicas.unsettle(id, View::ABSOLUTE, tick);
        if form == SnapshotForm::Absolute {
            unsettle(self);
        }
        let replica = self.replicas.get(id);
        let record = match self.unshown.get_mut(&id).and_then(|early| early.take_if(|(at, _)| *at == tick)) {
            Some((_, record)) => record,
            None => self.record(id, &replica, false, world),
        };
        self.on_sent(id, &record, world);
        unsettle(self);
        self.backlog.remove(id);
        let payload = records::rewrite(&record.body, |w| {
            world.time_code.write_full(w, world.clock);
            w.write_bool(false);
            w.write_golomb(id.index() as u64, REPLICA_ORDER);
            record.head.write(w, &mut world.context(tick));
            record.body.write(w);
        });
        let pauses = form == SnapshotForm::InPlaceOfUpdates || payload.size() > SMALL_SNAPSHOT;
        if pauses {
            self.pause(id);
            self.pins.pin(id, replica.root, &world.store);
        }
        Snapshot { tick, payload, pauses }
    }

    pub(crate) fn on_snapshot_delivered(&mut self, id: ReplicaId, tick: Tick, paused: bool, world: &Published) {
        self.acknowledge(id, tick);
        // The client does not keep a snapshot that a later update has overtaken. Unlike a packet's, this acknowledgement
        // need not tell of that update, as a snapshot is resent in newer packets.
        let replica = self.replicas.get(id);
        if replica.acked == tick && replica.sent > tick {
            self.replicas.unsettle(id, View::ABSOLUTE, tick.next());
        }
        if paused {
            self.resume(id);
            // Changes from now on have the history.
            if !records::has_news(&self.replicas.get(id), world) {
                self.pins.unpin(id, tick);
            }
        }
    }

    /// The first tick whose state of a root has an object that is about to be addressed, unless the client has it.
    pub(in crate::replication) fn tick_needed_for(
        &mut self,
        id: ReplicaId,
        born: Tick,
        world: &Published,
    ) -> Option<Tick> {
        let replica = self.replicas.get(id);
        if replica.client_has(born) {
            return None;
        }
        let needed = if replica.is_spawned { born } else { born.max(replica.acked.next()) };
        if needed > world.clock.tick {
            self.unshown.entry(id).or_default();
        }
        Some(needed)
    }

    /// Whether the last tick has shown an attachment's target to this connection, or never will.
    pub(crate) fn has_shown(&self, id: ReplicaId, target: ObjectId, world: &Published) -> bool {
        let is_unborn = world.store.lookup(target).is_some_and(|shadow| shadow.born > world.clock.tick);
        !is_unborn && (self.replicas.get(id).has_been_shown() || !self.replicas.is_held(id))
    }

    /// The root of an object that the client is going to get and has not acknowledged.
    pub(crate) fn awaited_root(&self, id: ObjectId, world: &Published) -> Option<ObjectId> {
        let shadow = world.store.lookup(id)?;
        let root = world.store[shadow.root].id;
        let is_awaited = match self.find(root).filter(|&replica| self.replicas.is_held(replica)) {
            Some(replica) => !self.client_has(replica, shadow.born),
            None if shadow.born > world.clock.tick => true,
            None => self.has_intake && world.interest.is_relevant(self.peer, shadow.root, false),
        };
        is_awaited.then_some(root)
    }

    /// Called before the game changes a root that was addressed in this tick, and before that root leaves. If it has been
    /// hidden since, its snapshot is taken now, so that the client learns nothing from after the hiding.
    pub(in crate::replication) fn before_change(&mut self, root: ObjectId, is_hidden: bool, world: &Published) {
        let Some(id) = self.replicas.find(root) else { return };
        let Some(early) = self.unshown.get_mut(&id) else { return };
        if !is_hidden {
            *early = None;
        } else if early.is_none() {
            let root = self.replicas.table().root(id);
            let key = Key { root, acked: None, view: world.interest.view(self.peer, root), unsettled: View::NONE };
            let body = self.encoder.encode(key, Source::Staged, &world.store, &world.registry);
            let record: Record = self.personalize(id, key, &body, false, world);
            self.unshown.insert(id, Some((world.clock.tick.next(), record)));
        }
    }
}
