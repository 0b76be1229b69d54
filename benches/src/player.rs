//! The value of the `codec`, `replication` and `world` workloads: 159 bits, or 175 with a target.

use fastrand::Rng;
use netblob::{NetBlob, Replicated, Tracked};
use serde::{Deserialize, Serialize};
use wincode::{SchemaRead, SchemaWrite};

#[derive(
    NetBlob,
    Clone,
    Copy,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    SchemaWrite,
    SchemaRead,
    bitcode::Encode,
    bitcode::Decode,
)]
#[wincode(tag_encoding = "u8")]
pub enum Stance {
    #[default]
    Idle,
    Walking,
    Running,
    Jumping,
}

impl Stance {
    pub const ALL: [Self; 4] = [Self::Idle, Self::Walking, Self::Running, Self::Jumping];
}

/// A declaration of the player's fields.
pub trait Declaration: Replicated + Copy + From<Player> + Into<Player> {
    /// Whether only a player's owner gets its `target`.
    const SECRET_TARGET: bool;

    fn set_position(tracked: &mut Tracked<Self>, position: [f32; 3]);
}

macro_rules! player {
    ($(#[$meta:meta])* $name:ident, position($($rate:tt)*), target($($condition:ident)?)) => {
        $(#[$meta])*
        #[derive(Replicated, Clone, Copy)]
        pub struct $name {
            #[net(range = 0..=4095)]
            pub id: u16,
            #[net(range = -4096.0..=4096.0, step = 0.01, $($rate)*)]
            pub position: [f32; 3],
            #[net(range = -64.0..=64.0, step = 0.01)]
            pub velocity: [f32; 3],
            #[net(rotation(bits = 10))]
            pub rotation: [f32; 4],
            #[net(range = 0..=100)]
            pub health: u8,
            pub stance: Stance,
            pub crouching: bool,
            pub firing: bool,
            pub grounded: bool,
            $(#[net($condition)])?
            pub target: Option<u16>,
        }

        impl Declaration for $name {
            const SECRET_TARGET: bool = !stringify!($($condition)?).is_empty();

            fn set_position(tracked: &mut Tracked<Self>, position: [f32; 3]) {
                tracked.set_position(position);
            }
        }
    };
}

macro_rules! convert {
    ($($from:ident => $to:ident),*) => {$(
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                let $from { id, position, velocity, rotation, health, stance, crouching, firing, grounded, target } = from;
                Self { id, position, velocity, rotation, health, stance, crouching, firing, grounded, target }
            }
        }
    )*};
}

player!(
    #[derive(NetBlob, Serialize, Deserialize, SchemaWrite, SchemaRead, bitcode::Encode, bitcode::Decode)]
    Player,
    position(rate = velocity),
    target()
);
player!(WithoutRate, position(), target());
player!(WithSecret, position(rate = velocity), target(owner_only));
convert!(Player => WithoutRate, WithoutRate => Player, Player => WithSecret, WithSecret => Player);

/// A number between `-size` and `size`.
pub fn uniform(rng: &mut Rng, size: f32) -> f32 {
    (rng.f32() * 2.0 - 1.0) * size
}

impl Player {
    pub fn random(rng: &mut Rng) -> Self {
        // Points inside the unit ball have evenly spread directions.
        let rotation = loop {
            let point = [(); 4].map(|()| uniform(rng, 1.0));
            let length = point.iter().map(|part| part * part).sum::<f32>().sqrt();
            if (0.01..=1.0).contains(&length) {
                break point.map(|part| part / length);
            }
        };
        Self {
            id: rng.u16(..4096),
            position: [(); 3].map(|()| uniform(rng, 4096.0)),
            velocity: [(); 3].map(|()| uniform(rng, 64.0)),
            rotation,
            health: rng.u8(..=100),
            stance: Stance::ALL[rng.usize(..4)],
            crouching: rng.bool(),
            firing: rng.bool(),
            grounded: rng.bool(),
            target: rng.bool().then(|| rng.u16(..)),
        }
    }

    /// Whether `self` is what a client should hold of `truth`.
    pub fn matches(&self, truth: &Self) -> bool {
        let exact = |p: &Self| (p.id, p.health, p.stance, p.crouching, p.firing, p.grounded, p.target);
        exact(self) == exact(truth)
            && within_half_a_step(self.position, truth.position, 0.01)
            && within_half_a_step(self.velocity, truth.velocity, 0.01)
            && same_rotation(self.rotation, truth.rotation, 10)
    }
}

/// Allows the two ulps that a quantizer may add.
pub fn within_half_a_step(held: [f32; 3], truth: [f32; 3], step: f32) -> bool {
    held.iter().zip(truth).all(|(held, truth)| (held - truth).abs() <= step / 2.0 + 2.0 * f32::EPSILON * truth.abs())
}

/// Whether the three smallest components are within half a step, up to the quaternion's sign.
pub fn same_rotation(held: [f32; 4], truth: [f32; 4], bits: u32) -> bool {
    let step = std::f32::consts::FRAC_1_SQRT_2 / ((1 << (bits - 1)) - 1) as f32;
    let sign = held.iter().zip(truth).map(|(held, truth)| held * truth).sum::<f32>().signum();
    let mut sizes = truth.map(f32::abs);
    sizes.sort_by(f32::total_cmp);
    // At a tie for the largest, the quantizer gives up steps so that the code stays the same when it is requantized.
    let allowed = if sizes[3] - sizes[2] < 4.0 * step { 2.0 * step } else { step / 2.0 + 4.0 * f32::EPSILON };
    let mut errors = [0, 1, 2, 3].map(|at| (held[at] * sign - truth[at]).abs());
    errors.sort_by(f32::total_cmp);
    errors[2] <= allowed && errors[3] <= 3.0 * allowed
}
