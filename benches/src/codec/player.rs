//! The value that every contender sends: 159 bits, or 175 with a target.

use netblob::NetBlob;
use serde::{Deserialize, Serialize};
use wincode::{SchemaRead, SchemaWrite};

#[derive(
    Clone, Copy, PartialEq, NetBlob, Serialize, Deserialize, SchemaWrite, SchemaRead, bitcode::Encode, bitcode::Decode,
)]
#[wincode(tag_encoding = "u8")]
pub enum Stance {
    Standing,
    Crouching,
    Prone,
    Swimming,
}

impl Stance {
    pub const ALL: [Self; 4] = [Self::Standing, Self::Crouching, Self::Prone, Self::Swimming];
}

#[derive(Clone, NetBlob, Serialize, Deserialize, SchemaWrite, SchemaRead, bitcode::Encode, bitcode::Decode)]
pub struct Player {
    #[net(range = 0..=4095)]
    pub id: u16,
    #[net(range = -4096.0..=4096.0, step = 0.01)]
    pub position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.01)]
    pub velocity: [f32; 3],
    #[net(rotation(bits = 10))]
    pub rotation: [f32; 4],
    #[net(range = 0..=100)]
    pub health: u8,
    pub stance: Stance,
    pub firing: bool,
    pub grounded: bool,
    pub sprinting: bool,
    pub target: Option<u16>,
}

impl Player {
    pub fn random(rng: &mut fastrand::Rng) -> Self {
        let mut within = |limit: f32| (rng.f32() * 2.0 - 1.0) * limit;
        let (position, velocity) = ([4096.0; 3].map(&mut within), [64.0; 3].map(&mut within));
        // Points inside the unit ball have evenly spread directions.
        let rotation = loop {
            let point = [1.0; 4].map(&mut within);
            let length = point.iter().map(|lane| lane * lane).sum::<f32>().sqrt();
            if (0.01..=1.0).contains(&length) {
                break point.map(|lane| lane / length);
            }
        };
        Self {
            id: rng.u16(..4096),
            position,
            velocity,
            rotation,
            health: rng.u8(..=100),
            stance: Stance::ALL[rng.usize(..4)],
            firing: rng.bool(),
            grounded: rng.bool(),
            sprinting: rng.bool(),
            target: rng.bool().then(|| rng.u16(..)),
        }
    }

    /// Whether `copy` is this player at the declared precision.
    pub fn is_close_to(&self, copy: &Self) -> bool {
        let exact = |p: &Self| (p.id, p.health, p.stance, p.firing, p.grounded, p.sprinting, p.target);
        let near = |a: &[f32], b: &[f32], sign: f32, bound| a.iter().zip(b).all(|(a, b)| (a - sign * b).abs() <= bound);
        exact(self) == exact(copy)
            && near(&self.position, &copy.position, 1.0, 0.0055)
            && near(&self.velocity, &copy.velocity, 1.0, 0.00501)
            && [1.0, -1.0].into_iter().any(|sign| near(&self.rotation, &copy.rotation, sign, 0.003))
    }
}
