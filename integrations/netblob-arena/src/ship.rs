//! How a ship flies.

use macroquad::math::Vec2;

use crate::field::{self, SHIP_RADIUS};
use crate::protocol::{Controls, Ship, TICK};

const ACCELERATION: f32 = 1000.0;

/// The share of its speed that a ship loses in a second. With the acceleration, this sets the top speed.
const DRAG: f32 = 4.0;

/// Radians a second.
const TURN_RATE: f32 = 12.0;

impl Ship {
    /// Moves the ship on by one tick.
    pub(crate) fn fly(&mut self, controls: Controls) {
        let seconds = TICK.as_secs_f32();
        let thrust = Vec2::from(controls.thrust).try_normalize();
        let velocity =
            Vec2::from(self.velocity) * (1.0 - DRAG * seconds) + thrust.unwrap_or_default() * ACCELERATION * seconds;
        let from = Vec2::from(self.position);
        let to = field::nearest_free(from + velocity * seconds, SHIP_RADIUS);
        (self.position, self.velocity) = (to.into(), ((to - from) / seconds).into());

        if let Some(wanted) = controls.aim.map(Vec2::from_angle).or(thrust) {
            let facing = Vec2::from_angle(self.heading);
            let turn =
                facing.perp_dot(wanted).atan2(facing.dot(wanted)).clamp(-TURN_RATE * seconds, TURN_RATE * seconds);
            self.heading = field::direction(Vec2::from_angle(self.heading + turn));
        }
    }
}
