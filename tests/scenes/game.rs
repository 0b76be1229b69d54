//! A random game, and a plain record of what one client was allowed to see of it in each tick.

use std::collections::BTreeMap;

use fastrand::Rng;
use netblob::{ConnectionId, Delivery, Object, ObjectId, Owner, Relevancy, SendOptions, Server, To};

use crate::common::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub body: Body,
    pub is_owned: bool,
    pub has_jumped: bool,
}

struct Root {
    /// Itself first, then its subobjects.
    family: Vec<(Object<Body>, Body)>,
    is_shown: bool,
    is_owned: bool,
    has_jumped: bool,
}

pub struct Game {
    random: Rng,
    /// Decides only what the client may not see.
    private: Rng,
    roots: Vec<Root>,
    size: usize,
    pub has_teleports: bool,
    /// By tick.
    pub record: Vec<BTreeMap<ObjectId, Seen>>,
    /// The tick and the state in which each object was despawned in sight.
    last_states: BTreeMap<(usize, ObjectId), Seen>,
    pub reliable_shouts: usize,
}

impl Game {
    pub fn new(seed: u64, private_seed: u64, size: usize) -> Self {
        Self {
            random: Rng::with_seed(seed),
            private: Rng::with_seed(private_seed),
            roots: Vec::new(),
            size,
            has_teleports: true,
            record: vec![BTreeMap::new()],
            last_states: BTreeMap::new(),
            reliable_shouts: 0,
        }
    }

    /// Makes the changes of the coming tick.
    pub fn step(&mut self, server: &mut Server, client: ConnectionId) {
        if self.roots.len() < self.size {
            let body = at(f64::from(self.random.u8(..)));
            let family = vec![(server.spawn(&body).unwrap(), body)];
            self.roots.push(Root { family, is_shown: true, is_owned: false, has_jumped: false });
        }
        for mut root in std::mem::take(&mut self.roots) {
            self.change_fields(&mut root);
            let is_alive = self.change_settings(&mut root, server, client);
            root.family.iter().for_each(|(object, body)| server.sync(*object, body).unwrap());
            if root.is_shown && self.random.u8(..60) == 0 {
                self.shout(Some(root.family[0].0), server);
            }
            if is_alive {
                self.roots.push(root);
            } else {
                self.last_states.extend(root.seen().map(|(id, seen)| ((self.record.len(), id), seen)));
                server.despawn(root.family[0].0).unwrap();
            }
        }
        if self.random.u8(..10) == 0 {
            self.shout(None, server);
        }
        self.rest();
    }

    /// What the client could see of an object at a tick, which may be the one that despawned it.
    pub fn seen(&self, tick: usize, id: ObjectId) -> Option<&Seen> {
        self.record.get(tick)?.get(&id).or(self.last_states.get(&(tick, id)))
    }

    /// Records a tick in which nothing more happens.
    pub fn rest(&mut self) {
        self.record.push(self.roots.iter().flat_map(Root::seen).collect());
        self.roots.iter_mut().for_each(|root| root.has_jumped = false);
    }

    fn change_fields(&mut self, root: &mut Root) {
        for (_, body) in &mut root.family {
            if root.is_shown {
                change(body, &mut self.random);
            } else {
                change(body, &mut self.private);
            }
            let random = if root.is_shown && root.is_owned { &mut self.random } else { &mut self.private };
            body.secret = body.secret.wrapping_add(u8::from(random.u8(..20) == 0));
        }
    }

    /// Says whether the root stays.
    fn change_settings(&mut self, root: &mut Root, server: &mut Server, client: ConnectionId) -> bool {
        let object = root.family[0].0;
        match self.random.u16(..500) {
            0..3 => return false,
            3..6 => {
                root.is_shown ^= true;
                let relevancy =
                    if root.is_shown { Relevancy::default() } else { Relevancy::Group(netblob::Group::new(1)) };
                server.set_relevancy(object, relevancy).unwrap();
                server.set_owner(object, Owner::Nobody).unwrap();
                root.is_owned = false;
                root.family.iter_mut().for_each(|(_, body)| *body = at(f64::from(self.random.u8(..))));
            }
            6..9 if root.is_shown => {
                root.is_owned ^= true;
                server.set_owner(object, if root.is_owned { client.into() } else { Owner::Nobody }).unwrap();
                root.family.iter_mut().for_each(|(_, body)| body.secret = self.random.u8(..));
            }
            9..12 if root.is_shown => root.family.push((server.attach(object, &at(1.0)).unwrap(), at(1.0))),
            12..15 if root.is_shown && root.family.len() > 1 => server.despawn(root.family.remove(1).0).unwrap(),
            15..18 if root.is_shown && self.has_teleports => {
                root.family.iter_mut().for_each(|(_, body)| body.x += 1000.0);
                root.has_jumped = true;
                server.teleport(object).unwrap();
            }
            _ => {}
        }
        true
    }

    fn shout(&mut self, target: Option<Object<Body>>, server: &mut Server) {
        let delivery = [Delivery::Reliable, Delivery::Unreliable][self.random.usize(..2)];
        let padding = vec![0; if self.random.u8(..20) == 0 { 300 } else { 0 }];
        let options = SendOptions::new().delivery(delivery);
        let options = target.map_or(options, |target| options.on(target));
        server.send_with(To::All, &Shout(server.current_tick() + 1, padding), options).unwrap();
        self.reliable_shouts += usize::from(delivery == Delivery::Reliable);
    }
}

/// Bodies start and stop, and move unevenly, so that a blend across a missed state is wrong.
fn change(body: &mut Body, random: &mut Rng) {
    if random.u8(..30) == 0 {
        body.speed = f64::from(random.u8(..2));
    }
    body.x += body.speed * f64::from(random.u8(1..9));
    body.health = body.health.wrapping_add(u8::from(random.u8(..12) == 0));
}

impl Root {
    fn seen(&self) -> impl Iterator<Item = (ObjectId, Seen)> {
        self.family.iter().filter(|_| self.is_shown).map(|(object, body)| {
            let body = Body { secret: if self.is_owned { body.secret } else { 0 }, ..body.clone() };
            (object.id(), Seen { body, is_owned: self.is_owned, has_jumped: self.has_jumped })
        })
    }
}
