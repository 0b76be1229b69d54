//! The server's side of replication: turns the game's calls and each tick into what every connection is owed.

use std::ops::Range;
use std::time::Duration;

use netblob_core::internal::State;
use netblob_core::{Audience, ConnectionId, NetTypeId, ObjectId, Replicated};

use super::cache::Cache;
use super::grid::{Grid, Point};
use super::handle::{Group, Owner, Relevancy, UpdateRate, Viewers};
use super::interest::Interest;
use super::replicas::{Phase, Replicas};
use super::schedule::Schedule;
use super::store::{Fields, Store};
use super::view::View;
use crate::config::Config;
use crate::error::Error;
use crate::registry::Registry;
use crate::tick::Clock;

/// What the writers of all connections read, and none changes.
pub(crate) struct World {
    pub(crate) registry: Registry,
    pub(crate) clock: Clock,
    pub(super) store: Store,
    pub(super) interest: Interest,
    pub(super) cache: Cache,
}

/// A connection that holds a root, and its number for it.
#[derive(Clone, Copy)]
struct Watcher {
    connection: u32,
    local: u32,
}

/// Whether an attachment can be queued as it is, or needs a snapshot of its object ahead of it.
pub(crate) enum Cover {
    Covered,
    SnapshotNow(u32),
    /// The last tick did not show the object to this connection.
    SnapshotAtTick(u32),
}

pub(crate) struct Replicator {
    pub(crate) world: World,
    /// By connection index.
    pub(crate) connections: Vec<Replicas>,
    /// By slot, each in order of connection.
    watchers: Vec<Vec<Watcher>>,
    schedule: Schedule,
    attached: Vec<u32>,
    dying: Vec<u32>,
    /// Connections and their replicas whose next update may remove a subobject, so its attachments have to go first.
    pub(crate) regrouped: Vec<(u32, u32, ObjectId)>,
    spare: [Vec<u32>; 3],
}

impl Replicator {
    pub(crate) fn new(registry: Registry, config: &Config) -> Self {
        let store = Store::new(config.history, config.max_objects);
        let interest = Interest::new(Grid::new(config.view_radius, config.view_hysteresis));
        Self {
            world: World { registry, clock: Clock::default(), store, interest, cache: Cache::default() },
            connections: Vec::new(),
            watchers: Vec::new(),
            schedule: Schedule::default(),
            attached: Vec::new(),
            dying: Vec::new(),
            regrouped: Vec::new(),
            spare: Default::default(),
        }
    }

    pub(crate) fn connect(&mut self, id: ConnectionId) {
        if self.connections.len() == id.index() as usize {
            self.connections.push(Replicas::new(id.index()));
        }
        self.world.interest.add_viewer(id);
    }

    pub(crate) fn disconnect(&mut self, index: u32) {
        self.world.interest.remove_viewer(index);
        self.regrouped.retain(|&(connection, ..)| connection != index);
        let gone = std::mem::replace(&mut self.connections[index as usize], Replicas::new(index));
        self.connections[index as usize].encoded = gone.encoded;
        for local in (0..gone.replicas.len() as u32).filter(|&local| gone.is_held(local)) {
            self.unwatch(gone.replicas[local as usize].root, index);
        }
    }

    pub(crate) fn spawn<T: Replicated>(&mut self, value: &T, parent: Option<ObjectId>) -> Result<ObjectId, Error> {
        let World { store, interest, registry, .. } = &mut self.world;
        let root = parent.map(|parent| store.get(parent).map(|shadow| shadow.root)).transpose()?;
        let id = store.insert(value, root, registry)?;
        self.watchers.resize_with(store.shadows.len(), Vec::new);
        match root {
            Some(root) => self.attached.push(root),
            None => interest.add_root(id.index()),
        }
        Ok(id)
    }

    pub(crate) fn despawn(&mut self, id: ObjectId) -> Result<(), Error> {
        if self.world.store.get(id)?.root == id.index() {
            self.world.interest.remove_root(id.index());
        }
        self.world.store.kill(id.index());
        self.dying.push(id.index());
        Ok(())
    }

    pub(crate) fn kind(&self, id: ObjectId) -> Result<NetTypeId, Error> {
        Ok(self.world.registry.objects[self.world.store.get(id)?.kind].id)
    }

    /// Checks that an object exists and is a `T`.
    #[inline]
    pub(crate) fn check<T: Replicated>(&self, object: ObjectId) -> Result<(), Error> {
        let matches = self.kind(object)? == T::OBJECT_ID;
        if matches { Ok(()) } else { Err(Error::WrongType { object, expected: std::any::type_name::<T>() }) }
    }

    // These three take a checked ID.

    #[inline]
    pub(crate) fn capture<T: Replicated>(&mut self, id: ObjectId, value: &T, fields: Fields<'_>) -> Result<(), Error> {
        self.world.store.capture(id.index(), value, fields)
    }

    pub(crate) fn force(&mut self, id: ObjectId, handles: Range<usize>) {
        self.world.store.force(id.index(), handles);
    }

    pub(crate) fn latest(&self, id: ObjectId) -> (usize, &State) {
        (self.world.store.shadows[id.index() as usize].kind, self.world.store.latest(id.index()))
    }

    pub(crate) fn teleport(&mut self, id: ObjectId) -> Result<(), Error> {
        self.world.store.get(id)?;
        self.world.store.teleport(id.index());
        Ok(())
    }

    pub(crate) fn field_count(&self, id: ObjectId) -> Result<usize, Error> {
        Ok(self.world.store.get(id)?.touches.len())
    }

    pub(crate) fn root_of(&self, id: ObjectId) -> Result<ObjectId, Error> {
        Ok(self.world.store.shadows[self.world.store.get(id)?.root as usize].id)
    }

    #[inline]
    fn root_slot(&self, id: ObjectId) -> Result<u32, Error> {
        Some(self.world.store.get(id)?.root).filter(|&root| root == id.index()).ok_or(Error::Subobject(id))
    }

    pub(crate) fn set_owner(&mut self, id: ObjectId, owner: Owner) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let (connection, parent) = match owner {
            Owner::Nobody => (None, None),
            Owner::Connection(connection) => (Some(connection), None),
            Owner::Object(parent) => (None, Some(self.root_of(parent)?.index())),
        };
        if parent.is_some_and(|parent| self.world.interest.is_above(root, parent)) {
            return Err(Error::OwnerCycle(id));
        }
        self.world.interest.set_owner(root, connection, parent);
        Ok(())
    }

    pub(crate) fn owner(&self, root: ObjectId) -> Option<ConnectionId> {
        self.world.interest.subjects[root.index() as usize].owner
    }

    pub(crate) fn set_relevancy(&mut self, id: ObjectId, relevancy: Relevancy) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.edit(root).relevancy = relevancy)
    }

    pub(crate) fn set_override(
        &mut self,
        id: ObjectId,
        connection: ConnectionId,
        shown: Option<bool>,
    ) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_override(root, connection, shown))
    }

    pub(crate) fn set_audience(&mut self, id: ObjectId, audience: Audience, viewers: Viewers) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let audiences = &mut self.world.interest.edit(root).audiences;
        audiences.retain(|(other, _)| *other != audience);
        audiences.push((audience, viewers));
        Ok(())
    }

    #[inline]
    pub(crate) fn set_position(&mut self, id: ObjectId, point: Point) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.set_position(root, point))
    }

    pub(crate) fn set_priority(&mut self, id: ObjectId, priority: f32) -> Result<(), Error> {
        self.root_slot(id).map(|root| self.world.interest.subjects[root as usize].priority = priority)
    }

    pub(crate) fn set_dormant(&mut self, id: ObjectId, dormant: bool) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        self.world.interest.subjects[root as usize].dormant = dormant;
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_update_rate(&mut self, id: ObjectId, rate: UpdateRate) -> Result<(), Error> {
        let root = self.root_slot(id)?;
        let old = std::mem::replace(&mut self.world.store.shadows[root as usize].rate, rate);
        self.schedule.set(root, old, false);
        self.reschedule(root);
        Ok(())
    }

    pub(crate) fn set_member(&mut self, index: u32, group: Group, is_member: bool) {
        self.world.interest.set_member(index, group, is_member);
    }

    pub(crate) fn set_viewpoints(&mut self, index: u32, points: &[Point]) {
        self.world.interest.set_viewpoints(index, points);
    }

    fn is_listed(&self, root: u32) -> bool {
        !self.watchers[root as usize].is_empty() && !self.world.interest.subjects[root as usize].dormant
    }

    fn reschedule(&mut self, root: u32) {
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
        let (replica, snapshot) = (replicas.replicas[local as usize], &mut replicas.details[local as usize].snapshot);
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
        if replicas.replicas[local as usize].owed {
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

    fn unwatch(&mut self, root: u32, connection: u32) {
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
    fn refresh(&mut self) {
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
            for local in 0..self.connections[index as usize].replicas.len() as u32 {
                let replicas = &self.connections[index as usize];
                let root = replicas.replicas[local as usize].root;
                if replicas.is_held(local) && (review || !self.world.interest.is_relevant(index, root, true)) {
                    self.reconsider(index, root, review);
                }
            }
        }
        self.spare = [roots, viewers, others];
    }

    /// Publishes the next tick. [`Replicator::sweep`] ends it, once the snapshots are taken.
    pub(crate) fn tick(&mut self, now: Duration) {
        self.refresh();
        self.schedule.stale.clear();
        let World { store, registry, .. } = &mut self.world;
        let mut expected = 0;
        store.publish(registry, |root, changed| {
            expected += 1;
            fan_out(&self.watchers[root as usize], &mut self.connections, changed);
        });
        self.world.clock = Clock::new(store.tick, now.max(self.world.clock.time()));
        self.regroup();

        let World { store, interest, cache, clock, .. } = &mut self.world;
        let (mut encoded, mut entered) = (0, 0);
        for replicas in &mut self.connections {
            encoded += std::mem::take(&mut replicas.encoded);
            entered += replicas.review.len();
            while let Some(local) = replicas.review.pop() {
                let gated = replicas.details[local as usize].snapshot == clock.tick;
                if replicas.is_held(local) || gated {
                    let view = interest.view(replicas.index, replicas.replicas[local as usize].root);
                    replicas.settle_view(local, view, clock.tick);
                }
            }
        }
        cache.reset(encoded > 0, encoded.max(expected + entered.min(store.shadows.len())));
    }

    /// Publishes the subobjects that came and went.
    fn regroup(&mut self) {
        let store = &mut self.world.store;
        let tick = store.tick;
        let mut roots = std::mem::take(&mut self.attached);
        self.dying.retain(|&slot| {
            let (member, root) = (&store.shadows[slot as usize], store.shadows[slot as usize].root);
            let family = &store.shadows[root as usize];
            if root == slot || !family.is_alive() {
                return root == slot;
            }
            // An attachment on it may need a snapshot of this tick, so it stays for one more.
            if member.addressed == tick {
                return true;
            }
            let id = family.id;
            self.regrouped.extend(self.watchers[root as usize].iter().map(|w| (w.connection, w.local, id)));
            store.shadows[root as usize].members.retain(|&other| other != slot);
            store.remove(slot);
            roots.push(root);
            false
        });
        for root in roots.drain(..) {
            store.shadows[root as usize].regrouped = tick;
            fan_out(&self.watchers[root as usize], &mut self.connections, View::ALWAYS);
        }
        self.attached = roots;
    }

    /// Frees the roots that were despawned before this tick.
    pub(crate) fn sweep(&mut self) {
        let store = &mut self.world.store;
        self.dying.retain(|&slot| {
            let is_root = store.shadows[slot as usize].root == slot;
            if is_root {
                store.remove(slot);
            }
            !is_root
        });
    }
}

#[inline]
fn fan_out(watchers: &[Watcher], connections: &mut [Replicas], changed: View) {
    for &Watcher { connection, local } in watchers {
        let replicas = &mut connections[connection as usize];
        if changed.meets(View::ALWAYS) || changed.meets(replicas.replicas[local as usize].view) {
            replicas.mark(local);
        }
    }
}
