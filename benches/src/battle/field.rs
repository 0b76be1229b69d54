//! The game of the `battle` workload: every soldier moves in every tick.

use std::f32::consts::TAU;

use fastrand::Rng;
use netblob::{NetRef, Replicated};

use crate::player::uniform;

/// Soldiers start on a square of twice this side, so that some are near each client and some far.
const HALF_SIDE: f32 = 100.0;
const SPEED: f32 = 5.0;

/// The most that a soldier turns in a tick, in radians.
const TURN: f32 = 0.05;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Soldier {
    #[net(step = 0.01, rate = velocity, interpolate)]
    pub position: [f32; 3],
    #[net(angle(bits = 12), interpolate)]
    pub yaw: f32,
    #[net(angle(bits = 12), interpolate)]
    pub pitch: f32,
    #[net(range = -64.0..=64.0, step = 0.01)]
    pub velocity: [f32; 3],
    #[net(owner_only)]
    pub ammunition: u8,
    #[net(range = 0..=100, notify)]
    pub health: u8,
    pub target: Option<NetRef>,
}

pub struct Field {
    /// Their `target` is left to each contender, which has its own way to name a soldier.
    pub soldiers: Vec<Soldier>,
    /// The index of each soldier's target.
    pub targets: Vec<Option<usize>>,
    with_targets: bool,
    rng: Rng,
}

impl Field {
    pub fn new(soldiers: usize, with_targets: bool) -> Self {
        let mut rng = Rng::with_seed(1);
        let soldier = |_| Soldier {
            position: [uniform(&mut rng, HALF_SIDE), 0.0, uniform(&mut rng, HALF_SIDE)],
            yaw: rng.f32() * TAU,
            ammunition: rng.u8(1..),
            health: 100,
            ..Soldier::default()
        };
        Self { soldiers: (0..soldiers).map(soldier).collect(), targets: vec![None; soldiers], with_targets, rng }
    }

    pub fn step(&mut self) {
        let (rng, count) = (&mut self.rng, self.soldiers.len());
        for (soldier, target) in self.soldiers.iter_mut().zip(&mut self.targets) {
            soldier.yaw = (soldier.yaw + uniform(rng, TURN)).rem_euclid(TAU);
            soldier.pitch = (soldier.pitch + uniform(rng, TURN / 2.0)).clamp(-1.0, 1.0);
            soldier.velocity = [soldier.yaw.cos() * SPEED, 0.0, soldier.yaw.sin() * SPEED];
            for (position, velocity) in soldier.position.iter_mut().zip(soldier.velocity) {
                *position += velocity / 60.0;
            }
            if rng.u32(..100) == 0 {
                soldier.health = (soldier.health + rng.u8(1..=100)) % 101;
            }
            // The draws are made either way, so that the soldiers walk the same paths with and without targets.
            let (changes, next) = (rng.u32(..100) == 0, rng.usize(..count));
            if changes && self.with_targets {
                *target = Some(next).filter(|&next| *target != Some(next));
            }
        }
    }
}
