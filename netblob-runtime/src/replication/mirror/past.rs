//! Objects as they were at a past tick, those that have been despawned since included.

use std::collections::VecDeque;
use std::ops::Range;

use netblob_core::ObjectId;

use super::Mirror;
use super::versions::Versions;
use crate::map::Map;
use crate::tick::Tick;

/// One stay of an object on this client. One that leaves the view and comes back has several.
#[derive(Clone, Copy)]
pub(crate) struct Life<'a> {
    pub(crate) kind: usize,
    pub(crate) root: ObjectId,
    pub(crate) versions: &'a Versions,
    pub(crate) known: Tick,
}

pub(super) struct Ended {
    pub(super) kind: usize,
    pub(super) root: ObjectId,
    pub(super) ticks: Range<Tick>,
    pub(super) known: Tick,
    pub(super) versions: Versions,
}

impl Ended {
    fn life(&self) -> Life<'_> {
        Life { kind: self.kind, root: self.root, versions: &self.versions, known: self.known }
    }
}

/// The lives that have ended within the scenes' history.
#[derive(Default)]
pub(super) struct Past {
    /// Oldest first.
    lives: Map<ObjectId, VecDeque<Ended>>,
    /// In the order in which they ended here, each with the server's time from which it ages.
    order: VecDeque<(u64, ObjectId)>,
    /// How many of them have ended since [`Past::on_arrival`].
    arriving: usize,
}

impl Past {
    pub(super) fn add(&mut self, id: ObjectId, life: Ended, nanos: u64) {
        self.lives.entry(id).or_default().push_back(life);
        self.order.push_back((nanos, id));
        self.arriving += 1;
    }

    /// Lives age from when their end arrived, so that a despawn which comes late still has its last state.
    pub(super) fn on_arrival(&mut self, now_nanos: u64) {
        let arrived = self.order.iter_mut().rev().take(std::mem::take(&mut self.arriving));
        arrived.for_each(|(nanos, _)| *nanos = now_nanos.max(*nanos));
    }

    /// Keeps at most `most` lives, and none that ended before the time.
    pub(super) fn forget(&mut self, before_nanos: u64, most: usize) {
        while let Some(&(nanos, id)) = self.order.front()
            && (nanos < before_nanos || self.order.len() > most)
        {
            self.order.pop_front();
            let lives = self.lives.entry(id).or_default();
            lives.pop_front();
            if lives.is_empty() {
                self.lives.remove(&id);
            }
        }
    }
}

impl Mirror {
    pub(crate) fn life_at(&self, id: ObjectId, tick: Tick) -> Option<Life<'_>> {
        match self.alive(id).filter(|object| object.born <= tick) {
            Some(object) => {
                let known = self.known_tick_of(object);
                Some(Life { kind: object.kind, root: object.root, versions: &object.versions, known })
            }
            None => self.past.lives.get(&id)?.iter().find(|life| life.ticks.contains(&tick)).map(Ended::life),
        }
    }

    /// An object's last life that had ended by a tick.
    pub(crate) fn life_ended_by(&self, id: ObjectId, tick: Tick) -> Option<Life<'_>> {
        self.past.lives.get(&id)?.iter().rfind(|life| life.ticks.end <= tick).map(Ended::life)
    }

    pub(crate) fn ids_at(&self, tick: Tick) -> impl Iterator<Item = ObjectId> {
        let living = self.objects.iter().filter(move |(_, object)| object.alive && object.born <= tick);
        let ended =
            self.past.lives.iter().filter(move |(_, lives)| lives.iter().any(|life| life.ticks.contains(&tick)));
        living.map(|(&id, _)| id).chain(ended.map(|(&id, _)| id))
    }

    /// The first tick of an object's present life.
    pub(crate) fn born(&self, id: ObjectId) -> Option<Tick> {
        self.objects.get(&id).map(|object| object.born)
    }
}
