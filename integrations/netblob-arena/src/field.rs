//! The shape of the field, which both sides know.

use glam::Vec2;

/// The field's width and height.
pub const SIZE: Vec2 = Vec2::new(900.0, 640.0);

/// A ship's radius.
pub const SHIP_RADIUS: f32 = 15.0;

/// What stops ships and bolts, beside the walls.
pub(crate) struct Pillar {
    pub(crate) centre: Vec2,
    pub(crate) radius: f32,
}

pub(crate) const PILLARS: [Pillar; 5] = [
    Pillar { centre: Vec2::new(450.0, 320.0), radius: 52.0 },
    Pillar { centre: Vec2::new(210.0, 165.0), radius: 32.0 },
    Pillar { centre: Vec2::new(690.0, 165.0), radius: 32.0 },
    Pillar { centre: Vec2::new(210.0, 475.0), radius: 32.0 },
    Pillar { centre: Vec2::new(690.0, 475.0), radius: 32.0 },
];

/// The nearest place where something of this radius touches no wall and no pillar.
pub(crate) fn nearest_free(position: Vec2, radius: f32) -> Vec2 {
    let inside = position.clamp(Vec2::splat(radius), SIZE - radius);
    match PILLARS.iter().find(|pillar| pillar.centre.distance(inside) < pillar.radius + radius) {
        Some(pillar) => {
            pillar.centre + (inside - pillar.centre).try_normalize().unwrap_or(Vec2::X) * (pillar.radius + radius)
        }
        None => inside,
    }
}

#[cfg(feature = "native")]
pub(crate) fn random_place(random: &mut fastrand::Rng) -> Vec2 {
    nearest_free(Vec2::new(random.f32(), random.f32()) * SIZE, SHIP_RADIUS * 3.0)
}

/// A vector's direction, in radians.
pub fn direction(vector: Vec2) -> f32 {
    vector.to_angle()
}
