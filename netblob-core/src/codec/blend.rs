//! Values between two ticks, for `interpolate` fields.

use core::f64::consts::{PI, TAU};

/// A type that can be interpolated when it is sent in the encoding `K`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be interpolated",
    label = "this field has `#[net(interpolate)]`",
    note = "`interpolate` takes floats, vectors, rotations and glam's transforms, also in an array, `Option` or `Box`",
    note = "for a nested struct, use `#[net(flatten)]` and mark its own fields"
)]
pub trait Blend<K> {
    /// Moves `self` the fraction `t` of the way to `to`.
    fn blend(&mut self, to: &Self, t: f32);
}

/// Exact at both ends, and when they are equal.
#[inline]
pub(crate) fn lerp(from: f64, to: f64, t: f32) -> f64 {
    match t {
        1.0 => to,
        _ if t == 0.0 || from == to => from,
        _ => from + (to - from) * f64::from(t),
    }
}

/// Turns the shorter way, and stays within half a turn of zero.
#[inline]
pub(crate) fn blend_angle(from: f64, to: f64, t: f32) -> f64 {
    if t == 0.0 || t == 1.0 || from == to {
        return lerp(from, to, t);
    }
    within_half_turn(from + within_half_turn(to - from) * f64::from(t))
}

/// Most angles are there already, and a remainder is slow.
#[inline]
fn within_half_turn(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { libm::remainder(angle, TAU) }
}

fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Follows the great circle between two unit vectors, at an even speed.
pub(crate) fn blend_unit<const N: usize>(from: [f64; N], to: [f64; N], t: f32) -> [f64; N] {
    let angle = libm::acos(dot(from, to).clamp(-1.0, 1.0));
    let (near, far) = match f64::from(t) {
        t if angle < 1e-3 => (1.0 - t, t),
        t => (libm::sin((1.0 - t) * angle), libm::sin(t * angle)),
    };
    let mixed: [f64; N] = core::array::from_fn(|lane| from[lane] * near + to[lane] * far);
    let length = libm::sqrt(dot(mixed, mixed));
    // Between opposite vectors there is no one arc.
    if t == 0.0 || t == 1.0 || from == to || length < 1e-6 || length.is_nan() {
        return if t < 0.5 { from } else { to };
    }
    mixed.map(|lane| lane / length)
}

/// Turns the shorter way between two quaternions.
pub(crate) fn blend_rotation(from: [f64; 4], to: [f64; 4], t: f32) -> [f64; 4] {
    let flip = t != 1.0 && dot(from, to) < 0.0;
    blend_unit(from, if flip { to.map(|lane| -lane) } else { to }, t)
}
