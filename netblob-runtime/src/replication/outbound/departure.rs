//! How a root that is no longer relevant to a connection becomes a despawn.
//!
//! The last state of a root that has been hidden is that of the tick before, so it is taken before the new tick is
//! published. That of one that was despawned in plain sight is the new tick's.

use netblob_core::ObjectId;

use super::Outbound;
use super::despawns::Despawn;
use super::records::{self, Record};
use super::replica::Phase;
use crate::packet::payload::Payload;
use crate::replication::format::view::View;
use crate::replication::handle::DespawnReason;
use crate::replication::ids::{PeerIndex, ReplicaId};
use crate::replication::published::Published;
use crate::tick::{Clock, Tick};

/// A larger last state might not fit a packet, so it travels as a snapshot.
const LARGEST_IN_PACKET: usize = 160;

/// A replica that leaves in this tick.
pub(crate) struct Departure {
    pub(crate) id: ReplicaId,
    pub(crate) root: ObjectId,
    /// The last tick showed it to this connection.
    pub(crate) was_shown: bool,
    despawned_in_sight: bool,
    last_state: Option<Box<(Clock, Record)>>,
}

impl Outbound {
    pub(in crate::replication) fn leave(&mut self, id: ReplicaId) {
        self.replicas.set_phase(id, Phase::Leaving);
        self.leaving.push(id);
    }

    /// Lists the replicas that leave, before the tick is published.
    #[inline]
    pub(crate) fn begin_departures(&mut self, world: &Published, out: &mut Vec<(PeerIndex, Departure)>) {
        self.despawns.begin_tick();
        self.leaving.sort_unstable();
        self.leaving.dedup();
        for id in self.leaving.drain(..).filter(|&id| self.replicas.table().phase(id) == Phase::Leaving) {
            let replica = self.replicas.get(id);
            let is_despawned = !world.store[replica.root].is_alive();
            out.push((
                self.peer,
                Departure {
                    id,
                    root: self.replicas.root_id(id),
                    was_shown: replica.has_been_shown(),
                    despawned_in_sight: is_despawned && world.interest.settings_show(self.peer, replica.root, true),
                    last_state: None,
                },
            ));
        }
    }

    /// Due before the tick is published, and after any snapshot of the tick before.
    pub(crate) fn keep_last_state_if_hidden(&mut self, departure: &mut Departure, world: &Published) {
        if departure.was_shown && !departure.despawned_in_sight {
            departure.last_state = self.last_state(departure.id, world);
        }
        // Its snapshot must not tell whether a change has followed the hiding.
        if !self.unshown.is_empty() && world.store[self.replicas.table().root(departure.id)].is_alive() {
            self.before_change(departure.root, true, world);
        }
    }

    /// Due once the tick is published. Says whether the root was addressed in it before it had been shown, so that its
    /// attachments need a snapshot of this tick.
    pub(crate) fn show_last_tick(&mut self, departure: &Departure, world: &Published) -> bool {
        let is_addressed = self.unshown.contains_key(&departure.id);
        if is_addressed || departure.despawned_in_sight {
            self.settle_view(departure.id, world);
        }
        is_addressed
    }

    /// Ends a departure. Says whether the client is owed a despawn, which is then to be queued or taken as a snapshot.
    pub(crate) fn depart(&mut self, departure: Departure, world: &Published) -> bool {
        let Departure { id, despawned_in_sight, last_state, .. } = departure;
        let last_state = if despawned_in_sight { self.last_state(id, world) } else { last_state };
        let is_alive = world.store[self.replicas.table().root(id)].is_alive();
        let reason = if is_alive { DespawnReason::Irrelevant } else { DespawnReason::Despawned };
        self.backlog.remove(id);
        self.references.forget(id);
        self.pins.unpin(id, world.clock.tick);
        self.first_sync.on_done(id);
        // A return that the client learns nothing of leaves the end of the stay before it as it was.
        let is_unheard_of = last_state.is_none() && !self.replicas.get(id).has_been_sent();
        let despawn = match self.despawns.take_cancelled(id).filter(|_| is_unheard_of) {
            Some(earlier) => Despawn { reason, ..earlier },
            None => Despawn { reason, clock: world.clock, last_state },
        };
        let is_owed = self.replicas.depart(id);
        if is_owed {
            self.despawns.add(id, despawn);
            self.known.iter_mut().for_each(|known| known.on_news(id, world.clock.tick));
        }
        is_owed
    }

    /// The published state, unless any client that holds the object has it already.
    fn last_state(&mut self, id: ReplicaId, world: &Published) -> Option<Box<(Clock, Record)>> {
        let replica = self.replicas.get(id);
        let surely_has = self.replicas.oldest_held(id)?;
        let has_changed = world.store.has_changed_since(replica.root, surely_has, replica.view, &world.registry);
        let has_new_view = ![View::NONE, View::ABSOLUTE].contains(&replica.unsettled);
        (has_changed || has_new_view).then(|| Box::new((world.clock, self.record(id, &replica, false, world))))
    }

    pub(crate) fn is_despawning(&self, id: ReplicaId) -> bool {
        self.replicas.table().phase(id) == Phase::Despawning
    }

    /// Whether a root has a despawn whose last state is too large for a packet.
    pub(crate) fn has_large_last_state(&mut self, id: ReplicaId) -> bool {
        let record = self.despawns.get_mut(id).and_then(|despawn| despawn.record());
        record.is_some_and(|record| record.body.size() > LARGEST_IN_PACKET)
    }

    /// A client with scenes keeps it, as it would take the state that it has for the last.
    pub(crate) fn drop_last_state(&mut self, id: ReplicaId) {
        if let Some(despawn) = self.despawns.get_mut(id).filter(|_| self.known.is_none()) {
            despawn.last_state = None;
        }
    }

    /// Has a despawn sent in packets, and resent until it is acknowledged.
    pub(crate) fn queue_despawn(&mut self, id: ReplicaId) {
        self.despawns.queue(id);
    }

    /// A despawn as a snapshot, and its tick. It is pending until [`Outbound::on_despawn_delivered`].
    pub(crate) fn despawn_snapshot(&mut self, id: ReplicaId, world: &Published) -> Option<(Tick, Payload)> {
        let despawn = self.despawns.get_mut(id)?;
        let payload = records::rewrite(despawn.record().map_or(&Payload::EMPTY, |record| &record.body), |w| {
            world.time_code.write_full(w, despawn.clock);
            w.write_bool(true);
            despawn.write_head(id, w, despawn.clock, world);
            despawn.write_body(w);
        });
        despawn.last_state = None;
        Some((despawn.clock.tick, payload))
    }

    pub(crate) fn on_despawn_delivered(&mut self, id: ReplicaId, tick: Tick) {
        if self.despawns.on_delivered(id, tick) {
            self.replicas.remove(id);
        }
    }
}
