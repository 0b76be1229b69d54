//! What the game has said of each connection, and what that should let it see.

use std::collections::BTreeSet;

use fastrand::Rng;
use netblob::matches::Epoch;
use netblob::{ConnectionId, Group, ObjectId, Owner, Relevancy, Server, Tick, Viewers};

use super::types::Walker;
use super::world::{Family, HYSTERESIS, RADIUS, World, point};

/// No outsider joins it.
pub const SECRET_GROUP: Group = Group::new(9);

/// How many of the connections that have left may still be handed over.
const REMEMBERED: usize = 4;

#[derive(Default)]
pub struct Viewer {
    /// It never owns anything and is on no team, so its own view has no secret.
    pub is_outsider: bool,
    pub is_admitted: bool,
    pub admitted_at: Tick,
    pub is_kicked: bool,
    /// The resync that it has yet to answer.
    pub awaited: Option<Epoch>,
    pub target: Option<ConnectionId>,
    /// An ended connection is open on the server for a tick or two longer. It is surely gone at this tick.
    gone_at: Tick,
    groups: BTreeSet<Group>,
    viewpoints: Vec<[f32; 3]>,
}

impl Viewer {
    pub fn is_held(&self) -> bool {
        !self.is_admitted || self.awaited.is_some()
    }
}

/// A root, and the connection at the end of its chain of owners.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub family: &'a Family,
    pub owner: Option<ConnectionId>,
}

/// Who sees what.
impl World {
    pub fn subject<'a>(&self, family: &'a Family) -> Subject<'a> {
        Subject { family, owner: self.owner(family) }
    }

    /// Whether a client must see a root, or `None` within the hysteresis.
    pub fn sees(&self, id: ConnectionId, family: &Family) -> Option<bool> {
        let own = self.sees_for_itself(id, self.subject(family));
        let target = self.target(id).filter(|_| !self.viewers[&id].is_held() && !family.overrides.contains_key(&id));
        match (own, target.map_or(Some(false), |target| self.sees_for_itself(target, self.subject(family)))) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (own, targets) => own.and(targets),
        }
    }

    pub fn sees_for_itself(&self, id: ConnectionId, subject: Subject<'_>) -> Option<bool> {
        let position = subject.family.truth.position;
        let distance = |to: &[f32; 3]| (0..3).map(|i| (to[i] - position[i]).powi(2)).sum::<f32>().sqrt();
        self.sees_from(id, subject, self.viewers[&id].viewpoints.iter().map(distance).fold(f32::MAX, f32::min))
    }

    fn sees_from(&self, id: ConnectionId, Subject { family, owner }: Subject<'_>, distance: f32) -> Option<bool> {
        let viewer = &self.viewers[&id];
        match (family.overrides.get(&id), family.relevancy) {
            _ if viewer.is_held() => Some(false),
            (Some(&shown), _) => Some(shown),
            _ if owner == Some(id) => Some(true),
            (_, Relevancy::Everyone) => Some(true),
            (_, Relevancy::Group(group)) => Some(viewer.groups.contains(&group)),
            (_, Relevancy::Nearby) if distance < RADIUS => Some(true),
            (_, Relevancy::Nearby) if distance <= RADIUS + HYSTERESIS => None,
            _ => Some(false),
        }
    }

    fn target(&self, id: ConnectionId) -> Option<ConnectionId> {
        self.viewers[&id].target.filter(|target| self.viewers.contains_key(target))
    }

    /// The connection whose fields of a root this one gets as well.
    fn lender(&self, id: ConnectionId, subject: Subject<'_>) -> Option<ConnectionId> {
        self.target(id).filter(|&target| self.sees_from(target, subject, 0.0) == Some(true))
    }

    pub fn spectates_owner(&self, id: ConnectionId, subject: Subject<'_>) -> bool {
        subject.owner.is_some() && self.lender(id, subject) == subject.owner
    }

    pub fn is_on_team(&self, id: ConnectionId, subject: Subject<'_>) -> bool {
        [id].into_iter().chain(self.lender(id, subject)).any(|id| match &subject.family.team {
            Viewers::Group(group) => self.viewers[&id].groups.contains(group),
            Viewers::Only(ids) => ids.contains(&id),
            _ => false,
        })
    }
}

/// The game's calls on connections.
impl World {
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.viewers.keys().copied()
    }

    pub fn join(&mut self, server: &mut Server, id: ConnectionId, is_outsider: bool) {
        self.viewers.insert(id, Viewer { is_outsider, ..Viewer::default() });
        self.offer_vault(server, id, true);
    }

    pub fn leave(&mut self, server: &Server, id: ConnectionId) {
        self.check_owned(server, id);
        self.left.extend(self.viewers.remove(&id).map(|it| (id, Viewer { gone_at: server.current_tick() + 4, ..it })));
        if self.left.len() > REMEMBERED {
            self.left.remove(0);
        }
    }

    fn check_owned(&self, server: &Server, id: ConnectionId) {
        let walkers: BTreeSet<_> = server.all::<Walker>().map(|(walker, _)| walker.id()).collect();
        let is_family = |root: &ObjectId| *root != self.vault.0.id() && !walkers.contains(root);
        let listed: BTreeSet<_> = server.owned(id).into_iter().filter(is_family).collect();
        let owned = self.families.iter().filter(|(_, family)| self.owner(family) == Some(id));
        assert_eq!(listed, owned.map(|(&root, _)| root).collect(), "1: {id} owns other objects");
    }

    /// Gives a connection every claim to the vault for as long as the game has not admitted it. None may take effect.
    fn offer_vault(&self, server: &mut Server, id: ConnectionId, is_offered: bool) {
        server.override_relevancy(self.vault.0, id, is_offered.then_some(true)).unwrap();
        server.set_owner(self.vault.0, if is_offered { id.into() } else { Owner::Nobody }).unwrap();
    }

    pub fn admit(&mut self, server: &mut Server, id: ConnectionId) {
        self.offer_vault(server, id, false);
        server.admit(id).unwrap();
        let viewer = self.viewers.get_mut(&id).unwrap();
        (viewer.is_admitted, viewer.admitted_at) = (true, server.current_tick());
    }

    pub fn resync(&mut self, server: &mut Server, id: ConnectionId) -> Epoch {
        let (epoch, viewer) = (server.resync(id).unwrap(), self.viewers.get_mut(&id).unwrap());
        (viewer.is_admitted, viewer.awaited) = (false, Some(epoch));
        self.offer_vault(server, id, true);
        epoch
    }

    pub fn kick(&mut self, server: &mut Server, id: ConnectionId, reason: &str) {
        server.kick(id, reason);
        let viewer = self.viewers.get_mut(&id).unwrap();
        (viewer.is_admitted, viewer.is_kicked) = (false, true);
        self.offer_vault(server, id, true);
    }

    pub fn edit_viewer(&mut self, server: &mut Server, random: &mut Rng) {
        let (&id, viewer) = random.choice(&mut self.viewers).unwrap();
        if random.bool() {
            viewer.viewpoints = (0..random.usize(..3)).map(|_| point(random)).collect();
            return server.set_viewpoints(id, &viewer.viewpoints).unwrap();
        }
        let group = if random.bool() && !viewer.is_outsider { SECRET_GROUP } else { Group::new(0) };
        if viewer.groups.insert(group) {
            server.join_group(id, group).unwrap();
        } else {
            viewer.groups.remove(&group);
            server.leave_group(id, group).unwrap();
        }
    }

    /// The first client watches only outsiders, who may watch anyone in turn.
    pub fn spectate(&mut self, server: &mut Server, random: &mut Rng) {
        let [id, target] = [(); 2].map(|()| *random.choice(self.viewers.keys()).unwrap());
        let target = Some(target).filter(|target| id != self.spy || self.viewers[target].is_outsider);
        server.spectate(id, target).unwrap();
        self.viewers.get_mut(&id).unwrap().target = target.filter(|&target| target != id);
    }

    /// Hands over an open or an ended connection, unless that would let the first client in on a secret.
    pub fn hand_over(&mut self, server: &mut Server, random: &mut Rng) -> bool {
        let to = *random.choice(self.viewers.keys()).unwrap();
        let to_outsider = self.viewers[&to].is_outsider;
        let everyone = self.viewers.iter_mut().chain(self.left.iter_mut().map(|(id, viewer)| (&*id, viewer)));
        let is_safe = |(id, viewer): &(&ConnectionId, &mut Viewer)| {
            let keeps_secrets = viewer.is_outsider == to_outsider && (to != self.spy || viewer.target.is_none());
            **id != to && keeps_secrets && viewer.gone_at <= server.current_tick()
        };
        let Some((&from, old)) = random.choice(everyone.filter(is_safe).collect::<Vec<_>>()) else { return false };
        let (groups, viewpoints) = (std::mem::take(&mut old.groups), std::mem::take(&mut old.viewpoints));
        let target = old.target.take();

        let new = self.viewers.get_mut(&to).unwrap();
        new.groups.extend(groups);
        if new.viewpoints.is_empty() {
            new.viewpoints = viewpoints;
        }
        new.target = new.target.or(target);
        for (&id, viewer) in &mut self.viewers {
            viewer.target = viewer.target.map(|it| if it == from { to } else { it }).filter(|&it| it != id);
        }
        let is_open = self.viewers.contains_key(&from);
        self.families.values_mut().for_each(|family| family.hand_over(from, to, is_open));
        // A last state goes by the audiences at the end of its tick.
        self.dead.iter_mut().for_each(|(_, family, _)| family.hand_over_team(from, to));

        server.hand_over(from, to).unwrap();
        // An ended connection may hand on a target that has just left, and that lends its view for as long as it lasts.
        let is_lingering = |&(id, ref left): &(_, Viewer)| Some(id) == target && left.gone_at > server.current_tick();
        if self.left.iter().any(is_lingering) && self.viewers[&to].target == target {
            server.spectate(to, None).unwrap();
            self.viewers.entry(to).and_modify(|viewer| viewer.target = None);
        }
        self.offer_vault(server, to, !self.viewers[&to].is_admitted);
        [from, to].into_iter().for_each(|id| self.check_owned(server, id));
        true
    }
}

impl Family {
    fn hand_over(&mut self, from: ConnectionId, to: ConnectionId, is_open: bool) {
        if self.owner == from.into() {
            self.owner = to.into();
        }
        self.hand_over_team(from, to);
        if let Some(shown) = self.overrides.remove(&from) {
            self.overrides.entry(to).or_insert(shown);
            self.overrides.extend((is_open && !shown).then_some((from, false)));
        }
    }

    fn hand_over_team(&mut self, from: ConnectionId, to: ConnectionId) {
        if let Viewers::Only(ids) = &mut self.team {
            ids.iter_mut().filter(|id| **id == from).for_each(|id| *id = to);
        }
    }
}
