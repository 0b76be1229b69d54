//! The game that both libraries run: one player who walks where the controls say.

use std::f32::consts::TAU;
use std::time::Duration;

use netblob::Replicated;
use serde::{Deserialize, Serialize};

/// The most that `forward` and `side` can be.
pub const FULL_SPEED: i16 = 450;

/// The steps of an angle in one turn.
const TURN: f32 = 65_536.0;

const WALKING_SPEED: f32 = 7.0;
const GRIP_PER_SECOND: f32 = 12.0;

#[derive(Replicated, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "lightyear", derive(bevy::reflect::Reflect))]
pub struct Controls {
    pub pitch: u16,
    pub yaw: u16,
    #[net(range = -450..=450)]
    pub forward: i16,
    #[net(range = -450..=450)]
    pub side: i16,
    pub buttons: u32,
}

#[derive(Replicated, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "lightyear", derive(bevy::ecs::component::Component))]
pub struct Player {
    #[net(step = 0.01, interpolate, rate = velocity, predict)]
    pub position: [f32; 2],
    #[net(step = 0.01, predict)]
    pub velocity: [f32; 2],
}

impl Controls {
    /// The sine and the cosine of the yaw.
    pub fn heading(&self) -> (f32, f32) {
        (f32::from(self.yaw) / TURN * TAU).sin_cos()
    }
}

impl Player {
    pub fn way_to(&self, other: &Self) -> [f32; 2] {
        [0, 1].map(|axis| other.position[axis] - self.position[axis])
    }

    pub fn step(&mut self, controls: &Controls, tick: Duration) {
        let (sin, cos) = controls.heading();
        let [forward, side] = [controls.forward, controls.side].map(|wish| f32::from(wish) / f32::from(FULL_SPEED));
        let wish = [forward * cos + side * sin, forward * sin - side * cos];
        let grip = (GRIP_PER_SECOND * tick.as_secs_f32()).min(1.0);
        for ((position, velocity), wish) in self.position.iter_mut().zip(&mut self.velocity).zip(wish) {
            *velocity += (wish * WALKING_SPEED - *velocity) * grip;
            *position += *velocity * tick.as_secs_f32();
        }
    }
}

/// An angle of so many turns, as the controls hold it.
pub fn angle(turns: f32) -> u16 {
    (turns.rem_euclid(1.0) * TURN).round() as u32 as u16
}
