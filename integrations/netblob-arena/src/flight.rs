//! The rules that a guest predicts by, and the host runs as well: how ships and bolts fly.

use glam::Vec2;
use netblob::input::Input;

use crate::field::{self, SHIP_RADIUS};
use crate::protocol::{self, Bolt, Controls, RELOAD_TICKS, Ship, TICK};

const ACCELERATION: f32 = 1000.0;

/// The share of its speed that a ship loses in a second. With the acceleration, this sets the top speed.
const DRAG: f32 = 4.0;

/// Radians a second.
const TURN_RATE: f32 = 12.0;

/// How far a bolt flies in a second.
const BOLT_SPEED: f32 = 520.0;

/// A bolt is checked for hits after every so many seconds of flight, which is a third of a ship's radius.
pub(crate) const BOLT_STEP: f32 = 0.01;

impl Ship {
    /// Moves the ship on by one tick, and returns the bolt that it shoots.
    pub(crate) fn step(&mut self, input: &Input<Controls>) -> Option<Bolt> {
        self.reload = self.reload.saturating_sub(1);
        if self.wrecked.is_none() {
            self.fly(input.value);
        }
        self.shoot(input)
    }

    pub(crate) fn shoot(&mut self, input: &Input<Controls>) -> Option<Bolt> {
        let wants_to = input.value.fire || input.value.pulled;
        if !wants_to || self.reload > 0 || self.wrecked.is_some() {
            return None;
        }
        self.reload = RELOAD_TICKS;
        let origin = Vec2::from(self.position) + Vec2::from_angle(self.heading) * SHIP_RADIUS;
        let fired = protocol::time_of(input.tick);
        Some(Bolt { paint: self.paint, origin: origin.into(), heading: self.heading, fired, flight: None })
    }

    fn fly(&mut self, controls: Controls) {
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

impl Bolt {
    /// Where it is after flying for this many seconds.
    pub fn position(&self, seconds: f32) -> Vec2 {
        Vec2::from(self.origin) + Vec2::from_angle(self.heading) * BOLT_SPEED * seconds
    }

    /// Whether a wall or a pillar has stopped it by then.
    pub(crate) fn is_stopped(&self, seconds: f32) -> bool {
        let steps = 1..=(seconds / BOLT_STEP) as u16;
        steps.map(|step| self.position(f32::from(step) * BOLT_STEP)).any(|here| field::nearest_free(here, 0.0) != here)
    }
}
