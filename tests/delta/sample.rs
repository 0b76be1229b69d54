//! A type with a field of every kind, and random values of it.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use netblob::{NetBlob, NetName, Replicated};

#[derive(NetBlob, Clone, Debug, Default, PartialEq)]
pub enum Stance {
    #[default]
    Idle,
    Aiming(#[net(bits = 5)] u8),
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Sample {
    #[net(step = 0.01, rate = velocity)]
    pub position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.01, rate = thrust)]
    pub velocity: [f32; 3],
    pub thrust: [f32; 3],
    #[net(rotation(bits = 20), rate = spin)]
    pub facing: [f32; 4],
    #[net(rotation(bits = 3))]
    pub coarse: [f32; 4],
    #[net(step = 0.001)]
    pub spin: [f32; 3],
    #[net(angle(bits = 12), rate = turn)]
    pub yaw: f32,
    #[net(range = 1.0..=9.0, bits = 9)]
    pub turn: f32,
    #[net(rate = turn)]
    pub odometer: f64,
    #[net(normal(bits = 9))]
    pub up: [f32; 3],
    #[net(range = -300..=300)]
    pub score: i16,
    #[net(varint)]
    pub debt: i32,
    pub seed: u64,
    pub counters: [u16; 9],
    pub alive: bool,
    pub stance: Stance,
    pub tag: NetName,
    #[net(max_len = 12)]
    pub name: String,
    #[net(max_len = 40, range = 0..=5)]
    pub path: Vec<u8>,
    #[net(max_len = 20)]
    pub stock: BTreeMap<u8, String>,
    #[net(max_len = 20)]
    pub seen: BTreeSet<u8>,
    pub slots: [Option<u8>; 20],
}

/// A number of any size up to 2^`bits`, each size about as often.
pub fn any_size(rng: &mut Rng, bits: i32) -> f32 {
    (rng.f32() * 2.0 - 1.0) * 2f32.powi(rng.i32(-12..=bits))
}

fn nudge<const N: usize>(rng: &mut Rng, vector: &mut [f32; N], bits: i32) {
    vector.iter_mut().for_each(|lane| *lane += any_size(rng, bits) * f32::from(rng.u8(..3).min(1)));
}

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..=12)).map(|_| rng.lowercase()).collect()
}

impl Sample {
    pub fn random(rng: &mut Rng) -> Self {
        let mut sample = Self::default();
        (0..rng.usize(..200)).for_each(|_| sample.change(rng));
        sample
    }

    /// Changes one field, by a little or by a lot.
    pub fn change(&mut self, rng: &mut Rng) {
        let key = rng.u8(..20);
        match rng.u8(..25) {
            0 => nudge(rng, &mut self.position, 10),
            1 => self.position = [0, 1, 2].map(|at| self.position[at] + self.velocity[at].clamp(-64.0, 64.0) / 30.0),
            2 => nudge(rng, &mut self.velocity, 7),
            3 => nudge(rng, &mut self.thrust, 60),
            4 => nudge(rng, &mut self.facing, 1),
            5 => nudge(rng, &mut self.coarse, 1),
            6 => nudge(rng, &mut self.spin, 8),
            7 => self.yaw += any_size(rng, 2),
            8 => self.turn += any_size(rng, 3),
            9 => self.odometer += f64::from(any_size(rng, 60)),
            10 => nudge(rng, &mut self.up, 1),
            11 => self.score = rng.i16(-300..=300),
            12 => self.debt = rng.i32(..) >> rng.u8(..32),
            13 => self.seed ^= rng.u64(..) >> rng.u8(..64),
            14 => self.counters[rng.usize(..9)] ^= rng.u16(..) >> rng.u8(..16),
            15 => self.alive ^= true,
            16 => self.stance = if rng.bool() { Stance::Idle } else { Stance::Aiming(key) },
            17 => self.tag = NetName::new(&text(rng)).unwrap(),
            18 => self.name = text(rng),
            19 | 20 => {
                let start = rng.usize(..=self.path.len());
                let end = (start + rng.usize(..4)).min(self.path.len());
                self.path.splice(start..end, (0..rng.usize(..8)).map(|_| rng.u8(..=5)));
                self.path.truncate(40);
            }
            21 => drop(self.stock.insert(key, text(rng))),
            22 => drop(self.stock.remove(&key)),
            23 => drop(self.seen.remove(&key) || self.seen.insert(key)),
            _ => self.slots[usize::from(key)] = rng.bool().then(|| rng.u8(..)),
        }
    }
}
