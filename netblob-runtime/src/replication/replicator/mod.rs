//! The server's side of replication: turns the game's calls and each tick into what every connection is owed.

mod calls;
mod holding;

use std::time::Duration;

use netblob_core::{ConnectionId, ObjectId};
use prefetch_index::prefetch_index;

pub(crate) use holding::Cover;

use super::encode::cache::Cache;
use super::format::view::View;
use super::interest::Interest;
use super::interest::grid::Grid;
use super::outbound::Replicas;
use super::world::World;
use super::world::schedule::Schedule;
use super::world::store::Store;
use crate::config::Config;
use crate::registry::Registry;
use crate::tick::Clock;

/// A connection that holds a root, and its number for it.
#[derive(Clone, Copy)]
struct Watcher {
    connection: u32,
    local: u32,
}

const WATCHERS_PER_LINE: usize = 64 / size_of::<Watcher>();

pub(crate) struct Replicator {
    pub(crate) world: World,
    /// By connection index.
    pub(crate) connections: Vec<Replicas>,
    /// By slot, each in order of connection.
    watchers: Vec<Vec<Watcher>>,
    schedule: Schedule,
    /// The roots that the next tick has news of, and the conditions under which a connection gets it.
    changes: Vec<(u32, View)>,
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
            world: World { registry, clock: Clock::default(), store, interest, cache: Cache::new(config.history) },
            connections: Vec::new(),
            watchers: Vec::new(),
            schedule: Schedule::default(),
            changes: Vec::new(),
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
        for local in (0..gone.table.len()).filter(|&local| gone.is_held(local)) {
            self.unwatch(gone.table.root(local), index);
        }
    }

    /// Publishes the next tick. [`Replicator::sweep`] ends it, once the snapshots are taken.
    pub(crate) fn tick(&mut self, now: Duration) {
        self.refresh();
        self.schedule.stale.clear();
        let World { store, registry, .. } = &mut self.world;
        store.publish(registry, &mut self.changes);
        let tick = store.tick;
        self.world.clock = Clock::new(tick, now.max(self.world.clock.time()));
        self.regroup();
        self.spread_changes();

        let World { store, interest, cache, clock, .. } = &mut self.world;
        let mut entered = 0;
        for replicas in &mut self.connections {
            replicas.table.begin_tick(tick, replicas.index);
            entered += replicas.review.len();
            while let Some(local) = replicas.review.pop() {
                let gated = replicas.details[local as usize].snapshot == clock.tick;
                if replicas.is_held(local) || gated {
                    let view = interest.view(replicas.index, replicas.table.root(local));
                    replicas.settle_view(local, view, clock.tick);
                }
            }
        }
        cache.begin_tick(tick, self.changes.len() + entered.min(store.shadows.len()));
        self.changes.clear();
    }

    /// Publishes the subobjects that went.
    fn regroup(&mut self) {
        let store = &mut self.world.store;
        let tick = store.tick;
        let mut shrunk = Vec::new();
        self.dying.retain(|&slot| {
            let (member, root) = (&store.shadows[slot as usize], store.shadows[slot as usize].root);
            if root == slot || !store.shadows[root as usize].is_alive() {
                return root == slot;
            }
            // An attachment on it may need a snapshot of this tick, so it stays for one more.
            if member.addressed == tick {
                return true;
            }
            store.remove(slot);
            if std::mem::replace(&mut store.shadows[root as usize].shrunk, tick) != tick {
                shrunk.push(root);
            }
            false
        });
        for root in shrunk {
            store.drop_removed_members(root);
            let (id, watchers) = (store.shadows[root as usize].id, &self.watchers[root as usize]);
            self.regrouped.extend(watchers.iter().map(|watcher| (watcher.connection, watcher.local, id)));
            self.changes.push((root, View::ALWAYS));
        }
    }

    /// Empties the shelves of the changed roots, and puts them on the agendas of their watchers.
    fn spread_changes(&mut self) {
        let (shelves, tick) = (&mut self.world.cache.shelves, self.world.clock.tick);
        for (at, &(root, changed)) in self.changes.iter().enumerate() {
            // These are scattered over memory, so they are asked for ahead: first the list, and then what it holds.
            if let Some(&[(soon, _), .., (later, _)]) = self.changes.get(at + 2..at + 6) {
                prefetch_index(&self.watchers, later as usize);
                shelves.prefetch(soon);
                self.watchers[soon as usize].chunks(WATCHERS_PER_LINE).for_each(|line| prefetch_index(line, 0));
            }
            shelves.on_change(root, tick);
            fan_out(&self.watchers[root as usize], &mut self.connections, changed);
        }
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
    if changed.meets(View::ALWAYS) {
        return watchers.iter().for_each(|watcher| connections[watcher.connection as usize].agenda.mark(watcher.local));
    }
    for &Watcher { connection, local } in watchers {
        let replicas = &mut connections[connection as usize];
        if changed.meets(replicas.table.get(local).view) {
            replicas.agenda.mark(local);
        }
    }
}
