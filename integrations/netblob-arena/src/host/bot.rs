//! A computer pilot: it roams, and shoots in bursts at the nearest ship.

use glam::Vec2;

use crate::field;
use crate::protocol::{Controls, Ship};

const RANGE: f32 = 380.0;

/// Steers one ship, on the host or as a guest.
#[derive(Debug, Default)]
pub struct Bot {
    goal: Vec2,
    /// Ticks until it thinks again.
    patience: u32,
    angry: bool,
}

impl Bot {
    /// A name for each of the most bots that a game can have.
    pub const NAMES: [&str; 12] = [
        "Vega", "Rigel", "Altair", "Mira", "Deneb", "Castor", "Spica", "Atlas", "Mizar", "Electra", "Sirius", "Polaris",
    ];

    /// `targets` are the places of all the ships in flight, its own included.
    pub fn steer(&mut self, ship: &Ship, targets: &[Vec2], random: &mut fastrand::Rng) -> Controls {
        let here = Vec2::from(ship.position);
        if self.patience == 0 || here.distance(self.goal) < 30.0 {
            *self = Self { goal: field::random_place(random), patience: random.u32(30..75), angry: random.f32() < 0.7 };
        }
        self.patience -= 1;
        let offsets = targets.iter().map(|&target| target - here).filter(|offset| *offset != Vec2::ZERO);
        let nearest = offsets.min_by(|a, b| a.length().total_cmp(&b.length()));
        let aim = nearest.filter(|offset| self.angry && offset.length() < RANGE).map(field::direction);
        Controls { thrust: (self.goal - here).normalize_or_zero().into(), aim, fire: aim.is_some(), pulled: false }
    }
}
