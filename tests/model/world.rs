//! The server's side of the game: random calls, and a plain copy of what they should mean.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use netblob::{
    Blob, ConnectionId, Error, Field, Group, NetBlob, Object, ObjectId, Owner, Relevancy, SendOptions, Server, To,
    Tracked, UpdateRate, Viewers, field,
};

use super::ledger::{Letter, Post};
use super::player::Player;
use super::types::{self, Decree, Part, PartSetters, Poke, TEAM, Unit};
use super::viewers::{SECRET_GROUP, Viewer};

pub const RADIUS: f32 = 40.0;
pub const HYSTERESIS: f32 = 16.0;
const MAX_UNITS: usize = 12;

pub struct Family {
    handle: Object<Unit>,
    pub truth: Unit,
    /// What the server was last given.
    pub synced: Rc<Unit>,
    pub parts: BTreeMap<ObjectId, SubObject>,
    pub owner: Owner,
    pub relevancy: Relevancy,
    pub overrides: BTreeMap<ConnectionId, bool>,
    pub team: Viewers,
    dormant: bool,
    every_tick: bool,
    /// Who got an attachment on it in this tick.
    pub addressed: BTreeSet<ConnectionId>,
}

pub struct SubObject {
    handle: Object<Part>,
    truth: Part,
    pub synced: Part,
    /// An attachment or a change in this tick keeps it for the tick, if it is despawned.
    pub may_linger: bool,
    pub despawned: bool,
}

pub struct World {
    /// The first client: an outsider who never leaves.
    pub spy: ConnectionId,
    pub families: BTreeMap<ObjectId, Family>,
    /// Despawned in this tick, with their last owner.
    pub dead: Vec<(ObjectId, Family, Option<ConnectionId>)>,
    pub viewers: BTreeMap<ConnectionId, Viewer>,
    /// The last few that have left, oldest first.
    pub left: Vec<(ConnectionId, Viewer)>,
    /// An object that is offered only to connections that are held, and that no one refers to.
    pub vault: (Object<Unit>, Unit),
    secrets: Rng,
    serial: u32,
}

impl World {
    pub fn new(server: &mut Server, spy: ConnectionId, secrets: u64) -> Self {
        let vault = server.spawn(&Unit::default()).unwrap();
        server.set_relevancy(vault, Relevancy::Owner).unwrap();
        let (families, dead, viewers, left) = Default::default();
        Self {
            spy,
            families,
            dead,
            viewers,
            left,
            vault: (vault, Unit::default()),
            secrets: Rng::with_seed(secrets),
            serial: 0,
        }
    }

    pub fn owner(&self, family: &Family) -> Option<ConnectionId> {
        match family.owner {
            Owner::Connection(id) => Some(id),
            Owner::Object(other) => self.owner(self.families.get(&other)?),
            _ => None,
        }
    }

    fn root_of(&self, id: ObjectId) -> Option<&Family> {
        let holds = |family: &&Family| family.parts.get(&id).is_some_and(|part| !part.despawned);
        self.families.get(&id).or_else(|| self.families.values().find(holds))
    }

    /// An object or subobject, and its root.
    fn pick(&self, random: &mut Rng) -> Option<(ObjectId, ObjectId)> {
        let (&root, family) = random.choice(&self.families)?;
        let part = random.choice(&family.parts).filter(|(_, part)| random.bool() && !part.despawned);
        Some((part.map_or(root, |(&id, _)| id), root))
    }

    pub fn edit(&mut self, server: &mut Server, random: &mut Rng) {
        self.edit_secrets(server);
        let Some((id, root)) =
            self.pick(random).filter(|_| random.usize(..MAX_UNITS * 2) < self.families.len() + MAX_UNITS)
        else {
            return self.spawn(server, random);
        };
        let other = self.pick(random).unwrap_or((id, root));
        match random.u32(..100) {
            0..3 => self.despawn(server, id, root),
            3..5 => {
                self.families.get_mut(&root).unwrap().give_last_change(server, id);
                self.despawn(server, id, root);
            }
            // This applies the settings so far, and later ones may undo them within the tick.
            5..10 => server.due(&mut Vec::new()),
            10..33 => self.edit_settings(server, root, other.1, random),
            33..45 => self.edit_viewer(server, random),
            _ => self.families.get_mut(&root).unwrap().edit(server, id, other.0, random),
        }
    }

    fn spawn(&mut self, server: &mut Server, random: &mut Rng) {
        let log = (0..[0, 0, 0, 5, 20, 700][random.usize(..6)]).collect();
        let maker = self.pick(random).map(|(id, _)| id.into()).unwrap_or_default();
        let truth = Unit { tag: random.u32(..), maker, position: point(random), log, ..Unit::default() };
        let handle = server.spawn(&truth).unwrap();
        server.set_position(handle, truth.position).unwrap();
        let (parts, owner, relevancy, overrides, team, addressed) = Default::default();
        let synced = Rc::new(truth.clone());
        let family = Family {
            handle,
            truth,
            synced,
            parts,
            owner,
            relevancy,
            overrides,
            team,
            dormant: false,
            every_tick: true,
            addressed,
        };
        assert!(self.families.insert(handle.id(), family).is_none(), "5: an ID was used twice");
        if random.bool() {
            self.edit_settings(server, handle.id(), handle.id(), random);
        }
    }

    fn despawn(&mut self, server: &mut Server, id: ObjectId, root: ObjectId) {
        server.despawn(id).unwrap();
        assert_eq!(server.despawn(id), Err(Error::NoSuchObject(id)), "8: a stale handle was accepted");
        if id == root {
            let owner = self.owner(&self.families[&root]);
            self.dead.push((root, self.families.remove(&root).unwrap(), owner));
        } else {
            self.families.get_mut(&root).unwrap().parts.get_mut(&id).unwrap().despawned = true;
        }
    }

    fn edit_settings(&mut self, server: &mut Server, root: ObjectId, other: ObjectId, random: &mut Rng) {
        let someone = *random.choice(self.viewers.keys()).unwrap();
        let insider = Some(someone).filter(|id| !self.viewers[id].is_outsider);
        let family = self.families.get_mut(&root).unwrap();
        match random.u32(..12) {
            0..3 => {
                let owner =
                    [insider.map_or(Owner::Nobody, Owner::from), other.into()][usize::from(random.u32(..3) == 0)];
                match server.set_owner(root, owner) {
                    Ok(()) => family.owner = owner,
                    Err(error) => assert_eq!(error, Error::OwnerCycle(root)),
                }
            }
            3..6 => {
                let choices =
                    [Relevancy::Everyone, Relevancy::Owner, Relevancy::Group(Group::new(0)), Relevancy::Nearby];
                family.relevancy = choices[random.usize(..5).min(3)];
                server.set_relevancy(root, family.relevancy).unwrap();
            }
            6 => {
                let shown = [None, Some(true), Some(false)][random.usize(..3)];
                server.override_relevancy(root, someone, shown).unwrap();
                family.overrides.remove(&someone);
                family.overrides.extend(shown.map(|shown| (someone, shown)));
            }
            7..9 => {
                let choices =
                    [Viewers::Nobody, Viewers::Group(SECRET_GROUP), Viewers::Only(insider.into_iter().collect())];
                family.team = choices[random.usize(..3)].clone();
                server.set_audience(root, TEAM, family.team.clone()).unwrap();
            }
            9 => {
                family.dormant = !family.dormant;
                server.set_dormant(root, family.dormant).unwrap();
            }
            10 => {
                let period = random.u16(1..6);
                family.every_tick = period == 1;
                server.set_update_rate(root, UpdateRate::every(period)).unwrap();
            }
            _ if random.bool() => server.set_priority_for(root, someone, random.bool().then_some(4.0)).unwrap(),
            _ => server.set_priority(root, 0.1 + random.f32() * 5.0).unwrap(),
        }
    }

    /// Whether and how these change follows from the secret seed alone.
    fn edit_secrets(&mut self, server: &mut Server) {
        let secrets = &mut self.secrets;
        (self.vault.1.health, self.vault.1.position) = (secrets.u8(..=100), point(secrets));
        server.sync(self.vault.0, &self.vault.1).unwrap();
        let aim = secrets.choice(self.families.keys()).map(|&id| id.into());
        let Some(family) = secrets.choice(self.families.values_mut()) else { return };
        match (secrets.u32(..6), secrets.choice(family.parts.values_mut())) {
            (0, _) => _ = family.truth.bag.insert(secrets.u8(..20), secrets.u32(..)),
            (1, _) => _ = family.truth.bag.remove(&secrets.u8(..20)),
            (2, _) => family.truth.plan = "x".repeat(secrets.usize(..40)),
            (3, Some(part)) => part.truth.ammo = secrets.u32(..) >> secrets.u32(..32),
            (4, Some(part)) => part.truth.aim = aim,
            (5, _) => family.truth.lean = secrets.i8(..).into(),
            _ => {}
        }
    }

    /// Moves the units, and syncs those that are due as a polling game does.
    pub fn sync(&mut self, server: &mut Server) {
        for family in self.families.values_mut().filter(|family| family.truth.velocity != [0.0; 3]) {
            let Unit { position, velocity, .. } = &mut family.truth;
            for axis in 0..3 {
                position[axis] += (velocity[axis] / 4.0).round() / 4.0;
                velocity[axis] *= if position[axis] * velocity[axis].signum() > 80.0 { -1.0 } else { 1.0 };
            }
            server.set_position(family.handle, *position).unwrap();
        }
        let mut due = Vec::new();
        server.due(&mut due);
        for (id, family) in &mut self.families {
            assert!(!(family.dormant && due.contains(id)), "a dormant object is due");
            if due.contains(id) || (family.dormant && family.every_tick) {
                family.sync(server);
            }
        }
    }

    /// Stops all movement and ends all dormancy.
    pub fn wake(&mut self, server: &mut Server) {
        for family in self.families.values_mut() {
            (family.dormant, family.truth.velocity) = (false, [0.0; 3]);
            server.set_dormant(family.handle, false).unwrap();
        }
    }

    pub fn send(&mut self, server: &mut Server, players: &mut BTreeMap<ConnectionId, Player>, random: &mut Rng) {
        let someone = *random.choice(self.viewers.keys()).unwrap();
        if random.u32(..20) == 0 && !self.viewers[&someone].is_kicked {
            server.send(To::One(someone), &Decree).unwrap();
            return players.get_mut(&someone).unwrap().down.decrees += 1;
        }
        if random.u32(..150) == 0 {
            return self.broadcast_burst(server, players, random);
        }
        self.serial += 1;
        let [on, about] = [(); 2].map(|()| self.pick(random).filter(|_| random.bool()));
        let about = about.map(|(id, _)| id).or(self.dead.last().map(|(root, ..)| *root));
        let letter = Letter::random(self.serial, on, about, random);
        let to =
            [To::All, To::All, To::Many(std::slice::from_ref(&someone)), To::AllExcept(someone)][random.usize(..4)];
        let chosen = |id: &ConnectionId| match to {
            To::Many(_) => *id == someone && !self.viewers[id].is_kicked,
            _ => to != To::AllExcept(*id) && !self.viewers[id].is_held(),
        };
        let recipients: Vec<_> = self.connections().filter(chosen).collect();
        let sees = |id, object: ObjectId| server.is_relevant(object, id);
        let recipients: Vec<_> = recipients.into_iter().filter(|&id| on.is_none_or(|(on, _)| sees(id, on))).collect();
        for id in &recipients {
            let shown = letter.about.and_then(|about| self.sees(*id, self.root_of(about)?));
            players.get_mut(id).unwrap().down.sent(letter, server.current_tick().get() + 1, shown);
        }
        letter.send(&mut Addressed(server, to)).unwrap();
        if let Some((id, root)) = on {
            let family = self.families.get_mut(&root).unwrap();
            family.addressed.extend(recipients);
            family.parts.entry(id).and_modify(|part| part.may_linger = true);
        }
    }

    fn broadcast_burst(&mut self, server: &mut Server, players: &mut BTreeMap<ConnectionId, Player>, random: &mut Rng) {
        let (channel, tick) = (random.u8(..3), server.current_tick().get() + 1);
        // The longest are more than may be unacknowledged at once.
        for _ in 0..if random.u32(..20) == 0 { 1200 } else { random.u32(4..60) } {
            self.serial += 1;
            let letter = Letter::small(self.serial, channel, random);
            let recipients = players.values_mut().filter(|player| !self.viewers[&player.id].is_held());
            recipients.for_each(|player| player.down.sent(letter, tick, None));
            letter.send(&mut Addressed(server, To::All)).unwrap();
        }
    }

    pub fn check_rights(&self, from: ConnectionId, blob: &Blob) {
        assert!(!self.viewers[&from].is_kicked, "7: a blob came after a kick");
        let Some(target) = blob.envelope().target else { return };
        let family = self.root_of(target.object).expect("7: an attachment on an object that is gone");
        assert_ne!(
            self.sees_for_itself(from, self.subject(family)),
            Some(false),
            "7: an attachment on a hidden object"
        );
        assert!(
            blob.kind() == Poke::BLOB_ID || self.owner(family) == Some(from),
            "7: an attachment on another's object"
        );
    }
}

impl Family {
    fn edit(&mut self, server: &mut Server, id: ObjectId, other: ObjectId, random: &mut Rng) {
        if let Some(part) = self.parts.get_mut(&id) {
            return part.truth.charge = random.i32(..) >> random.u32(..32);
        }
        let unit = &mut self.truth;
        match random.u32(..13) {
            0 if self.parts.len() < 4 => {
                let truth = Part { charge: random.i32(..), ..Part::default() };
                let handle = server.attach(id, &truth).unwrap();
                self.parts.insert(
                    handle.id(),
                    SubObject { handle, synced: truth.clone(), truth, may_linger: false, despawned: false },
                );
            }
            1 => unit.velocity = [(); 3].map(|()| random.i8(-60..=60).into()),
            2 => unit.velocity = [0.0; 3],
            3 => {
                unit.position = point(random);
                server.set_position(id, unit.position).unwrap();
                server.teleport(id).unwrap();
            }
            4 if unit.log.len() < 2000 => unit.log.insert(random.usize(..=unit.log.len()), random.u16(..)),
            5 if !unit.log.is_empty() => _ = unit.log.remove(random.usize(..unit.log.len())),
            6 if random.u32(..4) == 0 => {
                unit.log = (0..random.usize(..900) >> random.u32(..4)).map(|_| random.u16(..)).collect()
            }
            7 => unit.disguise = random.u16(..3),
            8 => unit.skin = types::name(random.u32(..5)),
            9 if unit.friends.len() < 4 => unit.friends.push(other.into()),
            10 => _ = unit.friends.pop(),
            11 => server.force(self.handle, netblob::field!(Unit, health)).unwrap(),
            // Few values, so that a field often returns to one that it had.
            _ => unit.health = random.u8(..3),
        }
    }

    /// Changes a subobject that is about to be despawned, which keeps it for the coming tick.
    fn give_last_change(&mut self, server: &mut Server, id: ObjectId) {
        if let Some(part) = self.parts.get_mut(&id) {
            part.truth.charge = !part.synced.charge;
            part.sync(server);
            part.may_linger = true;
        }
    }

    fn sync(&mut self, server: &mut Server) {
        // Most syncs of an equal value are left out, as they would take most of the time.
        if *self.synced != self.truth || server.current_tick().get().is_multiple_of(32) {
            match server.current_tick().get() % 3 {
                0 => server.sync_fields(self.handle, &self.truth, &self.changed_fields()).unwrap(),
                _ => server.sync(self.handle, &self.truth).unwrap(),
            }
            self.synced = Rc::new(self.truth.clone());
        }
        for part in self.parts.values_mut().filter(|part| !part.despawned) {
            part.sync(server);
        }
    }

    fn changed_fields(&self) -> Vec<Field<Unit>> {
        macro_rules! changed {
            ($($name:ident),*) => { [$((self.synced.$name != self.truth.$name).then_some(field!(Unit, $name))),*] };
        }
        changed!(position, velocity, health, log, bag, disguise, plan, lean, skin, friends)
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn is_synced(&self) -> bool {
        *self.synced == self.truth && self.parts.values().all(|part| part.synced == part.truth)
    }
}

impl SubObject {
    /// Syncs as a game does that uses setters.
    fn sync(&mut self, server: &mut Server) {
        let mut tracked = Tracked::new(self.synced.clone());
        if tracked.charge != self.truth.charge {
            tracked.set_charge(self.truth.charge);
        }
        if tracked.ammo != self.truth.ammo {
            tracked.set_ammo(self.truth.ammo);
        }
        if tracked.aim != self.truth.aim {
            tracked.set_aim(self.truth.aim);
        }
        server.sync_tracked(self.handle, &mut tracked).unwrap();
        self.synced = tracked.into_inner();
    }
}

pub fn point(random: &mut Rng) -> [f32; 3] {
    [random.i8(-70..70), random.i8(-70..70), random.i8(-10..10)].map(f32::from)
}

struct Addressed<'a>(&'a mut Server, To<'a>);

impl Post for Addressed<'_> {
    fn post<T: NetBlob>(&mut self, blob: &T, options: SendOptions) -> Result<(), Error> {
        self.0.send_with(self.1, blob, options)
    }
}
