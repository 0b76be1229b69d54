//! Blends matrices and affine transforms, so that what they move turns rather than shrinks.
//!
//! The linear part is split into a rotation, and an upper triangle that holds scale and shear. The rotation turns the
//! shorter way, and the triangle, the translation and any other lanes move in a straight line.

use core::array;

use crate::codec::{blend_angle, blend_rotation, lerp};

type Vector = [f64; 3];
/// By columns.
type Matrix = [Vector; 3];

/// Blends the lanes, by columns, of a 2×2, 3×3 or 4×4 matrix, or of a 2D or 3D affine transform.
pub(super) fn blend<const N: usize>(from: [f64; N], to: [f64; N], t: f32) -> [f64; N] {
    let mut lanes = array::from_fn(|lane| lerp(from[lane], to[lane], t));
    if t == 0.0 || t == 1.0 || from == to {
        return lanes;
    }
    let is_planar = |lanes: &[f64]| [lanes[2], lanes[5], lanes[8]] == [0.0, 0.0, 1.0];
    match N {
        4 | 6 => blend_in_plane(&from, &to, 2, t, &mut lanes),
        // Such a 3×3 matrix is a 2D transform, whose last column is a translation.
        9 if is_planar(&from) && is_planar(&to) => blend_in_plane(&from, &to, 3, t, &mut lanes),
        9 | 12 => blend_in_space(&from, &to, 3, t, &mut lanes),
        _ => blend_in_space(&from, &to, 4, t, &mut lanes),
    }
    lanes
}

/// Overwrites the linear part of `out`, whose columns have `rows` lanes, unless either end has no rotation.
fn blend_in_plane(from: &[f64], to: &[f64], rows: usize, t: f32, out: &mut [f64]) {
    let split = |lanes: &[f64]| {
        let ([a, b], [c, d]) = ([lanes[0], lanes[1]], [lanes[rows], lanes[rows + 1]]);
        let scale = libm::hypot(a, b);
        scale.is_normal().then(|| (libm::atan2(b, a), [scale, (a * c + b * d) / scale, (a * d - b * c) / scale]))
    };
    let (Some((from_angle, from)), Some((to_angle, to))) = (split(from), split(to)) else {
        return;
    };
    let (sine, cosine) = libm::sincos(blend_angle(from_angle, to_angle, t));
    let [width, shear, height] = array::from_fn(|at| lerp(from[at], to[at], t));
    out[..2].copy_from_slice(&[cosine * width, sine * width]);
    out[rows..][..2].copy_from_slice(&[cosine * shear - sine * height, sine * shear + cosine * height]);
}

/// As [`blend_in_plane`].
fn blend_in_space(from: &[f64], to: &[f64], rows: usize, t: f32, out: &mut [f64]) {
    let columns = |lanes: &[f64]| array::from_fn(|column| array::from_fn(|row| lanes[column * rows + row]));
    let (Some((from_turn, from)), Some((to_turn, to))) = (split(columns(from)), split(columns(to))) else {
        return;
    };
    let axes = axes_of(blend_rotation(from_turn, to_turn, t));
    for column in 0..3 {
        for row in 0..3 {
            let along = |axis: usize| axes[axis][row] * lerp(from[column][axis], to[column][axis], t);
            out[column * rows + row] = (0..3).map(along).sum();
        }
    }
}

/// The rotation, as a quaternion, and the columns in its axes. A mirror image has a negative scale along z.
fn split(columns: Matrix) -> Option<([f64; 4], Matrix)> {
    let x = normalized(columns[0])?;
    let z = normalized(cross(x, columns[1]))?;
    let axes = [x, cross(z, x), z];
    Some((quaternion_of(axes), columns.map(|column| axes.map(|axis| dot(axis, column)))))
}

fn quaternion_of([x, y, z]: Matrix) -> [f64; 4] {
    // Each row is the quaternion times four times one of its components. The longest loses the least precision.
    let rows = [
        [1.0 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]],
        [x[1] + y[0], 1.0 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]],
        [z[0] + x[2], y[2] + z[1], 1.0 - x[0] - y[1] + z[2], x[1] - y[0]],
        [y[2] - z[1], z[0] - x[2], x[1] - y[0], 1.0 + x[0] + y[1] + z[2]],
    ];
    let longest = (1..4).fold(0, |best, at| if rows[at][at] > rows[best][best] { at } else { best });
    rows[longest].map(|lane| lane / (2.0 * libm::sqrt(rows[longest][longest])))
}

fn axes_of([x, y, z, w]: [f64; 4]) -> Matrix {
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)],
        [2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)],
        [2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)],
    ]
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn normalized(vector: Vector) -> Option<Vector> {
    let length = libm::sqrt(dot(vector, vector));
    length.is_normal().then(|| vector.map(|lane| lane / length))
}
