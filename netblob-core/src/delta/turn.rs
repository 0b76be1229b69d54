//! Turns a quantized rotation by an angular velocity, in integers.

use crate::quantize::Rotation;

/// The fractional bits of a half-angle, and of its sine and cosine.
const UNIT_BITS: u32 = 30;
const ONE: i64 = 1 << UNIT_BITS;
/// The fractional bits kept under a rotation's own steps.
const GUARD_BITS: u32 = 10;

/// The unit of a turn: a quaternion takes half of its angle.
pub(super) const RADIANS_PER_STEP: f64 = 2.0 / ONE as f64;

/// About the binary logarithm of the steps of a rotation's code in one step of a turn.
pub(super) fn code_scale(rotation: Rotation) -> i32 {
    rotation.bits() as i32 - 1 - UNIT_BITS as i32
}

/// The component that a code omits and those that it sends, after `base` has made `turn` about the world's axes.
/// Unless `omitted` says which it omits, that is the largest. `base` may be any word.
#[inline]
pub(super) fn expected(rotation: Rotation, base: u64, turn: [i64; 3], omitted: Option<usize>) -> (usize, [i64; 3]) {
    let (base_omitted, sent) = rotation.split(base);
    if turn == [0; 3] && omitted.is_none_or(|omitted| omitted == base_omitted) {
        return (base_omitted, sent);
    }
    let square = rotation.omitted_square(sent).max(0) as u64;
    let mut before = [(square << (2 * GUARD_BITS)).isqrt() as i64; 4];
    for (lane, steps) in sent.into_iter().enumerate() {
        before[component(lane, base_omitted)] = steps << GUARD_BITS;
    }
    let after = product(quaternion(turn), before);
    let omitted = omitted.unwrap_or_else(|| (0..4).max_by_key(|&at| after[at].abs()).unwrap_or(0));
    let sign = if after[omitted] < 0 { -1 } else { 1 };
    let shift = UNIT_BITS + GUARD_BITS;
    (omitted, [0, 1, 2].map(|lane| (sign * after[component(lane, omitted)] + (1 << (shift - 1))) >> shift))
}

/// Which of x, y, z and w a code's lane holds.
fn component(lane: usize, omitted: usize) -> usize {
    lane + usize::from(lane >= omitted)
}

/// The quaternion of a vector of half-angles. Limiting each to a radian keeps every product in range.
fn quaternion(turn: [i64; 3]) -> [i64; 4] {
    let [x, y, z] = turn.map(|half| half.clamp(-ONE, ONE));
    let square = (x * x + y * y + z * z) >> UNIT_BITS;
    let term = |inner: i64, divisor: i64| ONE - ((square * inner) >> UNIT_BITS) / divisor;
    let cosine = term(term(term(term(ONE, 56), 30), 12), 2);
    let sinc = term(term(term(term(ONE, 72), 42), 20), 6);
    let scaled = |half: i64| (half * sinc) >> UNIT_BITS;
    [scaled(x), scaled(y), scaled(z), cosine]
}

pub(super) fn product<T>([ax, ay, az, aw]: [T; 4], [bx, by, bz, bw]: [T; 4]) -> [T; 4]
where
    T: Copy + core::ops::Add<Output = T> + core::ops::Sub<Output = T> + core::ops::Mul<Output = T>,
{
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

/// About the turn from `old` to `new`, in radians about the world's axes.
pub(super) fn between(rotation: Rotation, old: u64, new: u64) -> [f64; 3] {
    let [x, y, z, w] = rotation.decode(old);
    let [x, y, z, w] = product(rotation.decode(new), [-x, -y, -z, w]).map(f64::from);
    // The series of asin(s) / s.
    let square = x * x + y * y + z * z;
    let arc = 1.0 + square * (1.0 / 6.0 + square * (3.0 / 40.0 + square * (15.0 / 336.0)));
    [x, y, z].map(|sine| sine * (2.0 * arc).copysign(w))
}
