//! An object with every kind of nesting, and random edits to it.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use fastrand::Rng;
use netblob::{NetBlob, NetName, Replicated};

/// The client's own. It is left out of comparisons.
#[derive(Clone, Copy, Debug, Default)]
pub struct Local(pub u32);

impl PartialEq for Local {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(NetBlob, Clone, Debug, Default, PartialEq)]
pub struct Unit {
    #[net(range = 0..=1000)]
    pub health: u16,
    #[net(step = 0.25)]
    pub position: [f32; 3],
    pub name: String,
    pub skin: Option<NetName>,
    pub order: Order,
    pub counters: (u8, u64, [Option<u8>; 20]),
    #[net(skip)]
    pub local: Local,
}

#[derive(NetBlob, Clone, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Halt,
    Patrol {
        path: Vec<u32>,
        #[net(skip)]
        local: Local,
    },
    Escort(Box<Unit>),
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct World {
    #[net(notify)]
    pub squads: BTreeMap<u8, Vec<Unit>>,
    pub heroes: HashMap<String, Unit>,
    pub boss: Option<Unit>,
    pub log: VecDeque<NetName>,
    pub flags: Vec<Vec<bool>>,
    pub seen: BTreeSet<u16>,
    #[net(step = 0.5)]
    pub heights: Option<[f32; 40]>,
}

fn word(rng: &mut Rng) -> String {
    (0..rng.usize(..6)).map(|_| rng.char('a'..='c')).collect()
}

fn name(rng: &mut Rng) -> NetName {
    NetName::new(&word(rng)).unwrap()
}

/// Changes an item, or replaces a range by up to `most` new ones.
fn edit_list<T>(list: &mut Vec<T>, most: usize, rng: &mut Rng, new: fn(&mut Rng) -> T, change: fn(&mut T, &mut Rng)) {
    let at = rng.usize(..=list.len());
    let some = |rng: &mut Rng| if rng.u8(..6) == 0 { rng.usize(..=most) } else { rng.usize(..=2) };
    match list.get_mut(at) {
        Some(item) if rng.u8(..3) > 0 => change(item, rng),
        _ => {
            let (removed, inserted) = (some(rng).min(list.len() - at), some(rng));
            let inserted = if list.len() > 4 * most { 0 } else { inserted };
            list.splice(at..at + removed, (0..inserted).map(|_| new(rng)));
        }
    }
}

impl Unit {
    fn random(rng: &mut Rng) -> Self {
        let mut unit = Self::default();
        (0..rng.u8(..8)).for_each(|_| unit.change(rng));
        unit
    }

    fn change(&mut self, rng: &mut Rng) {
        match (rng.u8(..14), &mut self.order) {
            (0, _) => self.health = rng.u16(..=1000),
            (1, _) => self.position[rng.usize(..3)] += f32::from(rng.i8(..)) * 0.25,
            (2, _) => self.name = word(rng).repeat(if rng.u8(..8) == 0 { 400 } else { 1 }),
            (3, _) => self.skin = rng.bool().then(|| name(rng)),
            (4, _) => self.counters.1 ^= rng.u64(..) >> rng.u8(..64),
            (5, _) => self.counters.2[rng.usize(..20)] = rng.bool().then(|| rng.u8(..)),
            (6, _) => self.order = Order::Halt,
            (_, Order::Patrol { path, .. }) => edit_list(path, 700, rng, |rng| rng.u32(..4), |step, _| *step += 1),
            (_, Order::Escort(unit)) => unit.change(rng),
            (7..11, Order::Halt) => {
                let path = (0..rng.u32(..600) >> rng.u8(..8)).collect();
                self.order = Order::Patrol { path, local: Local::default() };
            }
            (_, Order::Halt) => self.order = Order::Escort(Box::new(Self::random(rng))),
        }
    }
}

impl World {
    pub fn random(rng: &mut Rng) -> Self {
        let mut world = Self::default();
        (0..rng.usize(..300)).for_each(|_| world.change(rng));
        world
    }

    /// Makes one edit, somewhere.
    pub fn change(&mut self, rng: &mut Rng) {
        match rng.u8(..20) {
            0 => drop(self.squads.remove(&rng.u8(..12))),
            1..8 => edit_list(self.squads.entry(rng.u8(..4)).or_default(), 12, rng, Unit::random, Unit::change),
            8 => drop(self.heroes.remove(&word(rng))),
            9..12 => self.heroes.entry(word(rng).chars().take(2).collect()).or_default().change(rng),
            12 if rng.u8(..8) == 0 => self.boss = None,
            12 | 13 => self.boss.get_or_insert_default().change(rng),
            14 | 15 => {
                self.log.extend((0..rng.u8(..60)).map(|_| name(rng)));
                self.log.drain(..self.log.len().saturating_sub(400));
            }
            16 | 17 => {
                let change =
                    |row: &mut Vec<bool>, rng: &mut Rng| edit_list(row, 600, rng, Rng::bool, |bit, _| *bit ^= true);
                edit_list(&mut self.flags, 2, rng, |rng| vec![false; rng.usize(..700)], change);
            }
            18 => (0..rng.u8(..80))
                .map(|_| rng.u16(..900))
                .for_each(|id| _ = self.seen.remove(&id) || self.seen.insert(id)),
            _ => self.heights.get_or_insert([0.0; 40])[rng.usize(..40)] = f32::from(rng.i16(..) >> rng.u8(..16)) * 0.5,
        }
    }
}
