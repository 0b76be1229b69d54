//! Keeps what each connection holds in step with the game's settings.

use netblob_core::ObjectId;

use super::Replicator;
use crate::replication::ids::{PeerIndex, ReplicaId, Slot};
use crate::replication::interest::Interest;
use crate::replication::interest::scopes::Reach;
use crate::replication::watchers::{Watcher, Watchers};

/// Lists that `refresh` keeps for their buffers.
#[derive(Default)]
pub(super) struct Buffers {
    roots: Vec<Slot>,
    pairs: Vec<(Slot, PeerIndex)>,
    reach: Reach,
    peers: Vec<PeerIndex>,
}

impl Replicator {
    fn is_scheduled(&self, root: Slot) -> bool {
        !self.world.watchers.of(root).is_empty() && !self.world.interest.is_dormant(root)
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
        root.is_ok_and(|root| {
            self.world.interest.is_relevant(peer, root, self.world.watchers.find(root, peer).is_some())
        })
    }

    /// Whether it does so in its own right, and not only as a spectator.
    pub(crate) fn sees_for_itself(&self, peer: PeerIndex, id: ObjectId) -> bool {
        let root = self.world.store.get(id).map(|shadow| shadow.root);
        root.is_ok_and(|root| {
            self.world.interest.is_in_own_view(peer, root, self.world.watchers.find(root, peer).is_some())
        })
    }

    /// Whether a blob may name an object to a connection: one that it sees, or saw until it was despawned in this tick.
    pub(crate) fn may_name(&self, peer: PeerIndex, id: ObjectId) -> bool {
        match self.world.store.lookup(id).filter(|shadow| !shadow.is_alive()) {
            Some(just_died) => self.world.watchers.find(just_died.root, peer).is_some(),
            None => self.sees(peer, id),
        }
    }

    /// The connections that see a root, by the settings as they are now.
    pub(crate) fn viewers(&self, root: ObjectId, out: &mut Vec<PeerIndex>) {
        self.world.interest.candidates_for_root(Slot::of(root), out);
        out.extend(self.world.interest.queued_viewers());
        out.extend(self.world.watchers.of(Slot::of(root)).iter().map(|watcher| watcher.peer));
        out.sort_unstable();
        out.dedup();
        out.retain(|&peer| self.sees(peer, root));
    }

    pub(super) fn watch(&mut self, root: Slot, peer: PeerIndex) -> ReplicaId {
        let store = &mut self.world.store;
        store.note_gain_or_loss(peer, root, false);
        let replica = self.outbounds[peer].enter(store[root].id, store.tick());
        self.world.watchers.add(root, Watcher { peer, replica });
        if self.world.watchers.of(root).len() == 1 {
            store.flush(root);
            self.schedule.add_out_of_turn(root);
            self.reschedule(root);
        }
        replica
    }

    pub(super) fn unwatch(&mut self, root: Slot, peer: PeerIndex) {
        self.world.store.note_gain_or_loss(peer, root, true);
        self.world.watchers.remove(root, peer);
        if self.world.watchers.of(root).is_empty() {
            self.reschedule(root);
        }
    }

    /// Makes a connection hold a root or not, as the settings say. With `review`, its view is looked at too.
    #[inline]
    fn reconsider(&mut self, peer: PeerIndex, root: Slot, review: bool) {
        let replica = self.world.watchers.find(root, peer);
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
        self.world.interest.take_changed_pairs(&mut buffers.pairs);
        buffers.pairs.drain(..).for_each(|(root, peer)| self.reconsider(peer, root, true));
        self.world.interest.take_changed_viewers(&mut buffers.peers);
        for peer in buffers.peers.drain(..) {
            self.refresh_viewer(peer, &mut buffers.reach);
        }
        self.buffers = buffers;

        let mut joining = std::mem::take(&mut self.joining);
        joining.retain(|&peer| {
            let interest = &self.world.interest;
            self.intakes[peer].search(interest, |root| priority_if_new(peer, root, interest, &self.world.watchers));
            while let Some(root) = self.intakes[peer].next() {
                self.reconsider(peer, root, false);
            }
            self.intakes[peer].len() > 0
        });
        self.joining = joining;
    }

    fn refresh_root(&mut self, root: Slot, peers: &mut Vec<PeerIndex>) {
        peers.extend(self.world.watchers.of(root).iter().rev().map(|watcher| watcher.peer));
        let holders = peers.len();
        self.world.interest.candidates_for_root(root, peers);
        peers.drain(..).enumerate().for_each(|(at, peer)| self.reconsider(peer, root, at < holders));
    }

    fn refresh_viewer(&mut self, peer: PeerIndex, reach: &mut Reach) {
        self.world.interest.rescope(peer, reach);
        self.list_new_roots(peer, reach);
        // A move is followed through the roots around it or through those that are held, whichever are fewer.
        let around = reach.nearby.iter().chain(&reach.left_behind);
        let holds_fewer = self.outbounds[peer].ids().len() <= reach.nearby.len() + reach.left_behind.len();
        if reach.is_unlimited || (reach.has_moved && holds_fewer) {
            for replica in self.outbounds[peer].ids() {
                if let Some(root) = self.outbounds[peer].held_root(replica) {
                    self.reconsider_held(peer, root, reach.is_unlimited);
                }
            }
        } else {
            around.for_each(|&root| self.reconsider_held(peer, root, false));
        }
        reach.regrouped.iter().for_each(|&root| self.reconsider_held(peer, root, true));
    }

    /// As [`Replicator::reconsider`], but leaves a root that is not held to the intake.
    #[inline]
    fn reconsider_held(&mut self, peer: PeerIndex, root: Slot, review: bool) {
        if (review || !self.world.interest.is_relevant(peer, root, true))
            && self.world.watchers.find(root, peer).is_some()
        {
            self.reconsider(peer, root, review);
        }
    }

    fn list_new_roots(&mut self, peer: PeerIndex, reach: &Reach) {
        let (interest, intake) = (&self.world.interest, &mut self.intakes[peer]);
        let was_joining = intake.len() > 0;
        if reach.has_moved {
            let ranked = |&root: &Slot| Some((root, priority_if_new(peer, root, interest, &self.world.watchers)?));
            intake.set_nearby(reach.nearby.iter().filter_map(ranked));
        }
        if reach.is_unlimited {
            intake.clear_others();
        }
        reach.scopes.iter().for_each(|&scope| intake.add_scope(scope, interest));
        intake.drop_duplicates(self.world.store.slots());
        if !was_joining && intake.len() > 0 {
            self.joining.push(peer);
        }
    }
}

/// A root's priority for a connection that should hold it and does not.
#[inline]
fn priority_if_new(peer: PeerIndex, root: Slot, interest: &Interest, watchers: &Watchers) -> Option<f32> {
    let is_new = interest.is_relevant(peer, root, false) && watchers.find(root, peer).is_none();
    is_new.then(|| interest.priority(peer, root))
}
