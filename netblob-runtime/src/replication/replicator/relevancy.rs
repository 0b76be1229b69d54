//! Keeps what each connection holds in step with the game's settings.

use netblob_core::ObjectId;

use super::Replicator;
use super::watchers::Watcher;
use crate::replication::ids::{PeerIndex, ReplicaId, Slot};

/// Lists that `refresh` keeps for their buffers.
#[derive(Default)]
pub(super) struct Buffers {
    roots: Vec<Slot>,
    nearby: Vec<Slot>,
    peers: Vec<PeerIndex>,
}

impl Replicator {
    fn is_scheduled(&self, root: Slot) -> bool {
        !self.watchers.of(root).is_empty() && !self.world.interest.is_dormant(root)
    }

    pub(super) fn reschedule(&mut self, root: Slot) {
        self.schedule.set(root, self.world.store[root].rate, self.is_scheduled(root));
    }

    /// Lists the objects whose changes the next tick would send to someone.
    pub(crate) fn due(&mut self, out: &mut Vec<ObjectId>) {
        self.refresh();
        self.schedule.dedup_out_of_turn();
        let (store, tick) = (&self.world.store, self.world.store.tick().next());
        let extra = self.schedule.out_of_turn().filter(|&root| self.is_scheduled(root) && !store[root].has_turn(tick));
        for root in self.schedule.turns(tick).chain(extra) {
            out.extend(store.family(root).filter(|shadow| shadow.is_alive()).map(|shadow| shadow.id));
        }
    }

    /// Whether a connection may see an object, by the settings as they are now.
    pub(crate) fn sees(&self, peer: PeerIndex, id: ObjectId) -> bool {
        let root = self.world.store.get(id).map(|shadow| shadow.root);
        root.is_ok_and(|root| self.world.interest.is_relevant(peer, root, self.watchers.find(root, peer).is_some()))
    }

    /// Whether it does so in its own right, and not only as a spectator.
    pub(crate) fn sees_for_itself(&self, peer: PeerIndex, id: ObjectId) -> bool {
        let root = self.world.store.get(id).map(|shadow| shadow.root);
        root.is_ok_and(|root| self.world.interest.is_in_own_view(peer, root, self.watchers.find(root, peer).is_some()))
    }

    /// Whether a blob may name an object to a connection: one that it sees, or saw until it was despawned in this tick.
    pub(crate) fn may_name(&self, peer: PeerIndex, id: ObjectId) -> bool {
        match self.world.store.lookup(id).filter(|shadow| !shadow.is_alive()) {
            Some(just_died) => self.watchers.find(just_died.root, peer).is_some(),
            None => self.sees(peer, id),
        }
    }

    /// The connections that see a root, by the settings as they are now.
    pub(crate) fn viewers(&self, root: ObjectId, out: &mut Vec<PeerIndex>) {
        self.world.interest.candidates_for_root(Slot::of(root), out);
        out.extend(self.world.interest.queued_viewers());
        out.extend(self.watchers.of(Slot::of(root)).iter().map(|watcher| watcher.peer));
        out.sort_unstable();
        out.dedup();
        out.retain(|&peer| self.sees(peer, root));
    }

    pub(super) fn watch(&mut self, root: Slot, peer: PeerIndex) -> ReplicaId {
        let store = &mut self.world.store;
        store.note_turn(peer, root, false);
        let replica = self.outbounds[peer].enter(store[root].id, store.tick());
        self.watchers.add(root, Watcher { peer, replica });
        if self.watchers.of(root).len() == 1 {
            store.flush(root);
            self.schedule.add_out_of_turn(root);
            self.reschedule(root);
        }
        replica
    }

    pub(super) fn unwatch(&mut self, root: Slot, peer: PeerIndex) {
        self.world.store.note_turn(peer, root, true);
        self.watchers.remove(root, peer);
        if self.watchers.of(root).is_empty() {
            self.reschedule(root);
        }
    }

    /// Makes a connection hold a root or not, as the settings say. With `review`, its view is looked at too.
    #[inline]
    fn reconsider(&mut self, peer: PeerIndex, root: Slot, review: bool) {
        let replica = self.watchers.find(root, peer);
        match (replica, self.world.interest.is_relevant(peer, root, replica.is_some())) {
            (Some(replica), true) if review => self.outbounds[peer].review(replica),
            (None, true) => _ = self.watch(root, peer),
            (Some(replica), false) => {
                self.outbounds[peer].leave(replica);
                self.unwatch(root, peer);
            }
            _ => {}
        }
    }

    /// Looks again at the pairs that a changed setting or a move may affect.
    pub(crate) fn refresh(&mut self) {
        let mut buffers = std::mem::take(&mut self.buffers);
        self.world.interest.take_changed_roots(&mut buffers.roots);
        for root in buffers.roots.drain(..) {
            self.refresh_root(root, &mut buffers.peers);
        }
        self.world.interest.take_changed_viewers(&mut buffers.peers);
        for peer in buffers.peers.drain(..) {
            self.refresh_viewer(peer, &mut buffers.nearby, &mut buffers.roots);
        }
        self.buffers = buffers;

        let mut joining = std::mem::take(&mut self.joining);
        joining.retain(|&peer| {
            while let Some(root) = self.intakes[peer].next() {
                self.reconsider(peer, root, false);
            }
            self.intakes[peer].len() > 0
        });
        self.joining = joining;
    }

    fn refresh_root(&mut self, root: Slot, peers: &mut Vec<PeerIndex>) {
        peers.extend(self.watchers.of(root).iter().rev().map(|watcher| watcher.peer));
        let holders = peers.len();
        self.world.interest.candidates_for_root(root, peers);
        peers.drain(..).enumerate().for_each(|(at, peer)| self.reconsider(peer, root, at < holders));
    }

    fn refresh_viewer(&mut self, peer: PeerIndex, nearby: &mut Vec<Slot>, others: &mut Vec<Slot>) {
        let review = self.world.interest.candidates_for_viewer(peer, nearby, others);
        let (interest, intake) = (&self.world.interest, &mut self.intakes[peer]);
        let is_new = |&root: &Slot| interest.is_relevant(peer, root, false) && self.watchers.find(root, peer).is_none();
        let ranked = |root| (root, interest.priority(peer, root));
        let was_joining = intake.len() > 0;
        intake.set_nearby(nearby.drain(..).filter(is_new).map(ranked));
        if review {
            intake.set_others(others.drain(..).filter(is_new).map(ranked));
        }
        if !was_joining && intake.len() > 0 {
            self.joining.push(peer);
        }
        for replica in self.outbounds[peer].ids() {
            if let Some(root) = self.outbounds[peer].held_root(replica)
                && (review || !self.world.interest.is_relevant(peer, root, true))
            {
                self.reconsider(peer, root, review);
            }
        }
    }
}
