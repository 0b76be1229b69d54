//! Which connections hold which roots, kept in step with the settings, and what follows from that for the due list
//! and for attachments.

use netblob_core::ObjectId;

use super::{Replicator, Watcher};
use crate::replication::outbound::table::Phase;

/// Whether an attachment can be queued as it is, or needs a snapshot of its object ahead of it.
pub(crate) enum Cover {
    Covered,
    SnapshotNow(u32),
    /// The last tick did not show the object to this connection.
    SnapshotAtTick(u32),
}

impl Replicator {
    fn is_listed(&self, root: u32) -> bool {
        !self.watchers[root as usize].is_empty() && !self.world.interest.subjects[root as usize].dormant
    }

    pub(super) fn reschedule(&mut self, root: u32) {
        self.schedule.set(root, self.world.store.shadows[root as usize].rate, self.is_listed(root));
    }

    /// Lists the objects whose changes the next tick would send to someone.
    pub(crate) fn due(&mut self, out: &mut Vec<ObjectId>) {
        self.refresh();
        self.schedule.stale.sort_unstable();
        self.schedule.stale.dedup();
        let shadows = &self.world.store.shadows;
        let tick = self.world.store.tick + 1;
        let out_of_turn = |&root: &u32| self.is_listed(root) && !shadows[root as usize].has_turn(tick);
        for root in self.schedule.turns(tick).chain(self.schedule.stale.iter().copied().filter(out_of_turn)) {
            let family = [root].into_iter().chain(shadows[root as usize].members.iter().copied());
            out.extend(
                family.map(|slot| &shadows[slot as usize]).filter(|shadow| shadow.is_alive()).map(|shadow| shadow.id),
            );
        }
    }

    #[inline]
    fn local(&self, root: u32, index: u32) -> Result<u32, usize> {
        let watchers = &self.watchers[root as usize];
        watchers.binary_search_by_key(&index, |watcher| watcher.connection).map(|at| watchers[at].local)
    }

    /// Whether a connection may see an object, by the settings as they are now.
    pub(crate) fn sees(&self, index: u32, id: ObjectId) -> bool {
        let root = self.world.store.get(id).map(|shadow| shadow.root);
        root.is_ok_and(|root| self.world.interest.is_relevant(index, root, self.local(root, index).is_ok()))
    }

    /// Whether a blob may name an object to a connection: one that it sees, or saw until it was despawned in this tick.
    pub(crate) fn may_name(&self, index: u32, id: ObjectId) -> bool {
        let just_died = self.world.store.lookup(id).filter(|shadow| !shadow.is_alive());
        just_died.map_or_else(|| self.sees(index, id), |shadow| self.local(shadow.root, index).is_ok())
    }

    /// The connections that see a root, by the settings as they are now.
    pub(crate) fn viewers(&self, root: ObjectId, out: &mut Vec<u32>) {
        self.world.interest.candidates_for_root(root.index(), out);
        out.extend(self.world.interest.queued_viewers());
        out.extend(self.watchers[root.index() as usize].iter().map(|watcher| watcher.connection));
        out.sort_unstable();
        out.dedup();
        out.retain(|&index| self.sees(index, root));
    }

    /// Prepares for an attachment to a connection that [sees](Self::sees) its target.
    pub(crate) fn cover(&mut self, index: u32, target: ObjectId) -> Cover {
        let next = self.world.store.tick + 1;
        let shadow = &mut self.world.store.shadows[target.index() as usize];
        shadow.addressed = next;
        let (root, born) = (shadow.root, shadow.born);
        let local = self.local(root, index).unwrap_or_else(|at| self.watch(root, index, at));
        let replicas = &mut self.connections[index as usize];
        let (replica, snapshot) = (replicas.table.get(local), &mut replicas.details[local as usize].snapshot);
        if (replica.spawned && born <= replica.acked) || (born <= *snapshot && *snapshot < next) {
            return Cover::Covered;
        }
        if replica.phase == Phase::Active && born < next && *snapshot < next {
            return Cover::SnapshotNow(local);
        }
        if std::mem::replace(snapshot, next) == next {
            return Cover::Covered;
        }
        replicas.review.push(local);
        Cover::SnapshotAtTick(local)
    }

    fn watch(&mut self, root: u32, connection: u32, at: usize) -> u32 {
        let store = &mut self.world.store;
        let (id, replicas) = (store.shadows[root as usize].id, &mut self.connections[connection as usize]);
        let local = replicas.enter(id, store.tick);
        if replicas.table.get(local).owed {
            self.regrouped.push((connection, local, id));
        }
        self.watchers[root as usize].insert(at, Watcher { connection, local });
        if self.watchers[root as usize].len() == 1 {
            store.flush(root);
            self.schedule.stale.push(root);
            self.reschedule(root);
        }
        local
    }

    pub(super) fn unwatch(&mut self, root: u32, connection: u32) {
        let watchers = &mut self.watchers[root as usize];
        if let Ok(at) = watchers.binary_search_by_key(&connection, |watcher| watcher.connection) {
            watchers.remove(at);
        }
        if watchers.is_empty() {
            self.reschedule(root);
        }
    }

    /// Makes a connection hold a root or not, as the settings say.
    #[inline]
    fn reconsider(&mut self, index: u32, root: u32, review: bool) {
        let local = self.local(root, index);
        match (local, self.world.interest.is_relevant(index, root, local.is_ok())) {
            (Ok(local), true) if review => self.connections[index as usize].review.push(local),
            (Err(at), true) => _ = self.watch(root, index, at),
            (Ok(local), false) => {
                self.connections[index as usize].leave(local);
                self.unwatch(root, index);
            }
            _ => {}
        }
    }

    /// Looks again at the pairs that a changed setting or a move may affect.
    pub(super) fn refresh(&mut self) {
        let [mut roots, mut viewers, mut others] = std::mem::take(&mut self.spare);
        self.world.interest.take_changes(&mut roots, &mut viewers);
        for &root in &roots {
            others.extend(self.watchers[root as usize].iter().rev().map(|watcher| watcher.connection));
            let held = others.len();
            self.world.interest.candidates_for_root(root, &mut others);
            others.drain(..).enumerate().for_each(|(at, index)| self.reconsider(index, root, at < held));
        }
        for &index in &viewers {
            let review = self.world.interest.candidates_for_viewer(index, &mut others);
            others.retain(|&root| self.world.interest.is_relevant(index, root, false));
            others.drain(..).for_each(|root| self.reconsider(index, root, false));
            for local in 0..self.connections[index as usize].table.len() {
                let replicas = &self.connections[index as usize];
                let root = replicas.table.root(local);
                if replicas.is_held(local) && (review || !self.world.interest.is_relevant(index, root, true)) {
                    self.reconsider(index, root, review);
                }
            }
        }
        self.spare = [roots, viewers, others];
    }
}
