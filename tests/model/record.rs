//! Every state that the server has had, written down without any of the runtime's machinery.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use netblob::{ConnectionId, ObjectId, Server};

use super::types::{Part, Unit};
use super::viewers::Subject;
use super::world::{Family, World};

/// How many ticks are remembered: far more than any update is under way.
const MEMORY: u64 = 10_000;

/// With less than this queued, the server never takes a client to be too far behind for a large last state.
const FAR_BEHIND_BYTES: usize = 16 * 1024;

/// A root and its subobjects at one tick.
#[derive(Debug, PartialEq)]
pub struct Moment {
    pub unit: Rc<Unit>,
    /// The flag marks a subobject that was despawned in this tick, and that may have been kept for it.
    pub parts: BTreeMap<ObjectId, (Part, bool)>,
    pub owner: Option<ConnectionId>,
    /// Those who get the owner's fields beside their own.
    pub spectators: BTreeSet<ConnectionId>,
    pub team: BTreeSet<ConnectionId>,
    pub viewers: BTreeSet<ConnectionId>,
    /// The viewers that it was addressed to and then hidden from. They get what was synced before the hiding.
    pub hidden_early: BTreeSet<ConnectionId>,
    pub is_synced: bool,
}

impl Moment {
    pub fn shows_owners_fields(&self, id: ConnectionId) -> bool {
        self.owner == Some(id) || self.spectators.contains(&id)
    }

    /// The unit without the fields that this connection does not get.
    pub fn unit_for(&self, id: ConnectionId) -> Unit {
        let mut unit = Unit::clone(&self.unit);
        if self.owner == Some(id) {
            unit.disguise = 0;
        }
        if !self.shows_owners_fields(id) {
            unit.bag.clear();
        }
        if !self.team.contains(&id) {
            (unit.plan, unit.lean) = Default::default();
        }
        unit
    }
}

#[derive(Default)]
pub struct Record {
    pub tick: u64,
    moments: BTreeMap<ObjectId, VecDeque<(u64, Moment)>>,
    /// The roots that exist now.
    pub living: BTreeSet<ObjectId>,
    /// The last tick at which each client could see each object.
    seen: BTreeMap<(ConnectionId, ObjectId), u64>,
    /// The ticks at which each client was far behind.
    far_behind: BTreeSet<(ConnectionId, u64)>,
}

impl Record {
    /// Writes down what the coming tick publishes.
    pub fn add(&mut self, tick: u64, world: &mut World, server: &Server) {
        self.tick = tick;
        self.living = world.families.keys().copied().collect();
        let is_far_behind = |id: &_| server.stats(*id).is_some_and(|stats| stats.load.bytes_queued > FAR_BEHIND_BYTES);
        self.far_behind.extend(world.connections().filter(is_far_behind).map(|id| (id, tick)));
        for (&root, family) in &world.families {
            let viewers = world.connections().filter(|&id| {
                let relevant = server.is_relevant(root, id);
                assert!(
                    world.sees(id, family).is_none_or(|sees| sees == relevant),
                    "1: {root} is relevant: {relevant}"
                );
                relevant
            });
            self.note(root, family, world.owner(family), viewers.collect(), world);
        }
        for (root, family, owner) in &world.dead {
            self.note(*root, family, *owner, BTreeSet::new(), world);
        }
        world.dead.clear();
        for family in world.families.values_mut() {
            family.addressed.clear();
            family.parts.retain(|_, part| !part.despawned);
            family.parts.values_mut().for_each(|part| part.may_linger = false);
        }
        if tick.is_multiple_of(1024) {
            self.forget_before(tick.saturating_sub(MEMORY));
        }
    }

    fn note(
        &mut self,
        root: ObjectId,
        family: &Family,
        owner: Option<ConnectionId>,
        mut viewers: BTreeSet<ConnectionId>,
        world: &World,
    ) {
        // An attachment shows its object for that tick, even if it is hidden again at once.
        let hidden_early = family.addressed.difference(&viewers).copied().collect();
        viewers.extend(&family.addressed);
        let subject = Subject { family, owner };
        let dead = !self.living.contains(&root);
        let parts = family.parts.iter().filter(|(_, part)| !part.despawned || part.may_linger || dead);
        let moment = Moment {
            unit: family.synced.clone(),
            parts: parts.map(|(&id, part)| (id, (part.synced.clone(), part.despawned))).collect(),
            owner,
            spectators: world.connections().filter(|&id| world.spectates_owner(id, subject)).collect(),
            team: world.connections().filter(|&id| world.is_on_team(id, subject)).collect(),
            viewers,
            hidden_early,
            is_synced: family.is_synced(),
        };
        for &viewer in &moment.viewers {
            self.seen.extend(moment.parts.keys().chain([&root]).map(|&id| ((viewer, id), self.tick)));
        }
        let moments = self.moments.entry(root).or_default();
        if moments.back().is_none_or(|(_, last)| *last != moment) {
            moments.push_back((self.tick, moment));
        }
    }

    fn forget_before(&mut self, tick: u64) {
        self.moments.retain(|root, moments| {
            while moments.get(1).is_some_and(|&(next, _)| next < tick) {
                moments.pop_front();
            }
            self.living.contains(root) || moments.back().is_some_and(|&(last, _)| last >= tick)
        });
        self.far_behind.retain(|&(_, at)| at >= tick);
        self.seen.retain(|_, &mut last| last >= tick);
    }

    pub fn remembers(&self, tick: u64) -> bool {
        tick + MEMORY > self.tick
    }

    pub fn was_far_behind(&self, id: ConnectionId, tick: u64) -> bool {
        self.far_behind.contains(&(id, tick))
    }

    pub fn at(&self, root: ObjectId, tick: u64) -> Option<&Moment> {
        let moments = self.moments.get(&root)?;
        Some(&moments[moments.partition_point(|&(since, _)| since <= tick).checked_sub(1)?].1)
    }

    /// Whether a client has ever been allowed to see an object, as far as the record goes back.
    pub fn may_know(&self, id: ConnectionId, object: ObjectId) -> bool {
        self.tick > MEMORY || self.seen.contains_key(&(id, object))
    }
}
