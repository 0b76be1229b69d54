//! A player as integers, for the peers to encode.
//!
//! The arithmetic and the checks are netblob's, written out by hand without branches or library calls. Only its
//! settling of ties in rotations is left out, which favours the peers.

use std::f32::consts::SQRT_2;
use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};
use wincode::{SchemaRead, SchemaWrite};

use crate::player::{Player, Stance};

#[derive(Clone, Serialize, Deserialize, SchemaWrite, SchemaRead, bitcode::Encode, bitcode::Decode)]
pub struct Quantized {
    pub id: u16,
    pub position: [u32; 3],
    pub velocity: [u16; 3],
    pub rotation: u32,
    pub health: u8,
    pub stance: Stance,
    pub firing: bool,
    pub grounded: bool,
    pub crouching: bool,
    pub target: Option<u16>,
}

/// The steps from zero to the end of each range.
const POSITION: i32 = 409_600;
const VELOCITY: i32 = 6_400;
const ROTATION: i32 = 511;

/// The components that are sent, by the index of the one that is not.
const SENT: [[usize; 3]; 4] = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]];

impl Quantized {
    #[inline(always)]
    pub fn new(player: &Player) -> Self {
        assert!(player.id <= 4095 && player.health <= 100);
        let ([x, y, z], [vx, vy, vz]) = (player.position, player.velocity);
        Self {
            id: player.id,
            position: [to_code(x, POSITION), to_code(y, POSITION), to_code(z, POSITION)],
            velocity: [to_code(vx, VELOCITY) as u16, to_code(vy, VELOCITY) as u16, to_code(vz, VELOCITY) as u16],
            rotation: rotation_to_code(player.rotation),
            health: player.health,
            stance: player.stance,
            firing: player.firing,
            grounded: player.grounded,
            crouching: player.crouching,
            target: player.target,
        }
    }

    #[inline(always)]
    pub fn to_player(&self) -> Player {
        assert!(self.id <= 4095 && self.health <= 100);
        let ([x, y, z], [vx, vy, vz]) = (self.position, self.velocity);
        Player {
            id: self.id,
            position: [from_code(x, POSITION), from_code(y, POSITION), from_code(z, POSITION)],
            velocity: [from_code(vx.into(), VELOCITY), from_code(vy.into(), VELOCITY), from_code(vz.into(), VELOCITY)],
            rotation: rotation_from_code(self.rotation),
            health: self.health,
            stance: self.stance,
            firing: self.firing,
            grounded: self.grounded,
            crouching: self.crouching,
            target: self.target,
        }
    }
}

#[inline(always)]
fn to_code(value: f32, half: i32) -> u32 {
    let limit = half as f32 / 100.0;
    let value = if value.is_nan() { 0.0 } else { value };
    let value = if value > -limit { value } else { -limit };
    let value = if value < limit { value } else { limit };
    (f64::from(value) * 100.0 + ((3u64 << 51) as f64 + f64::from(half))).to_bits() as u32
}

#[inline(always)]
fn from_code(code: u32, half: i32) -> f32 {
    assert!(code <= 2 * half as u32);
    (f64::from(code as i32 - half) * 0.01) as f32
}

#[inline(always)]
fn rotation_to_code(unit: [f32; 4]) -> u32 {
    let [x, y, z, w] = unit;
    assert!((x * x + y * y + z * z + w * w - 1.0).abs() < 1e-5);
    let (x, y, z, w) = (x.abs(), y.abs(), z.abs(), w.abs());
    let (low, high) = (if y > x { y } else { x }, if w > z { w } else { z });
    let omitted = select_unpredictable(high > low, 2 + usize::from(w > z), usize::from(y > x));
    let scale = (ROTATION as f32 * SQRT_2).copysign(unit[omitted]);
    let lane = |at: usize| (unit[SENT[omitted][at]] * scale + ((3 << 22) + ROTATION) as f32).to_bits() & 1023;
    omitted as u32 | lane(0) << 2 | lane(1) << 12 | lane(2) << 22
}

#[inline(always)]
fn rotation_from_code(code: u32) -> [f32; 4] {
    const UNIT: i32 = 2 * ROTATION * ROTATION;
    let lane = |at: u32| (code >> (2 + 10 * at) & 1023) as i32 - ROTATION;
    let (omitted, sent @ [a, b, c]) = (code as usize & 3, [lane(0), lane(1), lane(2)]);
    let square = UNIT - (a * a + b * b + c * c);
    assert!(a <= ROTATION && b <= ROTATION && c <= ROTATION && square >= 0);
    let mut unit = [0.0; 4];
    for (at, steps) in SENT[omitted].into_iter().zip(sent) {
        unit[at] = steps as f32 * (1.0 / (ROTATION as f32 * SQRT_2));
    }
    unit[omitted] = (square as f32 / UNIT as f32).sqrt();
    unit
}
