//! Unit quaternions by their three smallest components.
//!
//! docs/wire-format-values.md specifies the code, under `rotation(bits = N)`.

use core::f32::consts::SQRT_2;
use core::hint::select_unpredictable;

use wide::{f32x4, i32x4, u32x4};

use crate::stream::low_bits;

/// The quantizer of `rotation(bits = N)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    bits: u32,
    /// Steps per unit.
    scale: f32,
    step: f32,
}

/// The components that are sent, by the index of the one that is not.
const SENT: [[usize; 3]; 4] = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]];

/// By the omitted index: masks of the lanes before it, at it and after it.
const PLACES: [[u32x4; 3]; 4] = {
    const X: u32 = u32::MAX;
    [
        [u32x4::from_array([0, 0, 0, 0]), u32x4::from_array([X, 0, 0, 0]), u32x4::from_array([0, X, X, X])],
        [u32x4::from_array([X, 0, 0, 0]), u32x4::from_array([0, X, 0, 0]), u32x4::from_array([0, 0, X, X])],
        [u32x4::from_array([X, X, 0, 0]), u32x4::from_array([0, 0, X, 0]), u32x4::from_array([0, 0, 0, X])],
        [u32x4::from_array([X, X, X, 0]), u32x4::from_array([0, 0, 0, X]), u32x4::from_array([0, 0, 0, 0])],
    ]
};

/// Adding this to a number under 2^22 rounds it to a whole one, in the low bits.
const WHOLE: f32 = (3 << 22) as f32;

const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// How far a squared length may be from 1 and still count as a unit.
const UNIT_TOLERANCE: f32 = 1.0 / (1 << 20) as f32;

impl Rotation {
    /// The quantizer with `bits` bits, from 2 to 20, for each sent component.
    pub const fn new(bits: u32) -> Self {
        let scale = low_bits(bits - 1) as f32 * SQRT_2;
        Self { bits, scale, step: 1.0 / scale }
    }

    /// The bits of each sent component.
    pub const fn bits(self) -> u32 {
        self.bits
    }

    /// The bits of a whole code.
    #[inline(always)]
    pub const fn code_bits(self) -> u32 {
        2 + 3 * self.bits
    }

    /// The steps from 0 to 1/√2. A unit quaternion's squared length is twice its square.
    #[inline(always)]
    pub const fn half(self) -> i64 {
        low_bits(self.bits - 1) as i64
    }

    /// The index of the omitted component, and the others in signed steps.
    #[inline(always)]
    pub fn split(self, code: u64) -> (usize, [i64; 3]) {
        let lane = |at: u32| (code >> (2 + at * self.bits) & low_bits(self.bits)) as i64 - self.half();
        (code as usize & 3, [lane(0), lane(1), lane(2)])
    }

    /// The inverse of [`split`](Self::split), for steps within [`half`](Self::half) of zero.
    #[inline(always)]
    pub fn join(self, omitted: usize, [a, b, c]: [i64; 3]) -> u64 {
        let lane = |steps: i64, at: u32| ((steps + self.half()) as u64) << (2 + at * self.bits);
        omitted as u64 | lane(a, 0) | lane(b, 1) | lane(c, 2)
    }

    /// The square of the omitted component, in steps; negative if the others are too long.
    #[inline(always)]
    pub fn omitted_square(self, [a, b, c]: [i64; 3]) -> i64 {
        2 * self.half() * self.half() - (a * a + b * b + c * c)
    }

    /// Whether `code` stands for a rotation.
    #[inline(always)]
    pub fn is_valid(self, code: u64) -> bool {
        let (_, sent @ [a, b, c]) = self.split(code);
        let in_range = (a <= self.half()) & (b <= self.half()) & (c <= self.half());
        code >> self.code_bits() == 0 && in_range && self.omitted_square(sent) >= 0
    }

    /// The code of a quaternion (x, y, z, w) of any length. One without a direction is the identity.
    ///
    /// Most have unit length and one component that is clearly the largest, so that rounding cannot make a tie.
    /// They take this path, on all four lanes at once and without a branch that depends on them.
    #[inline(always)]
    pub fn encode(self, quaternion: [f32; 4]) -> u64 {
        let lanes = f32x4::from_array(quaternion);
        let size = lanes.abs();
        let pairs = size.fast_max(swap_halves(size));
        let greatest = pairs.fast_max(swap_neighbours(pairs));
        let winners = size.simd_gt(greatest - (3.0 * self.step + 4.0 * UNIT_TOLERANCE)).to_bitmask();
        if winners & winners.wrapping_sub(1) != 0 || !is_unit(lanes) {
            return encode_slow_path(self.bits, lanes);
        }
        let omitted = winners.trailing_zeros() as usize % 4;
        let [_, y, z, w] = quaternion;
        let sent = f32x4::from_bits(PLACES[omitted][0]).select(lanes, f32x4::from_array([y, z, w, w]));
        let codes = ((sent * self.scale + WHOLE).to_bits() - (WHOLE.to_bits() - self.half() as u32)).to_array();
        let lane = |at: u32| u64::from(codes[at as usize]) << (2 + at * self.bits);
        // Negating each lane is taking them all from their greatest codes.
        let (plain, greatest) = (lane(0) | lane(1) | lane(2), self.join(0, [self.half(); 3]));
        // Only a mask has a specified bitmask, so the signs are made one first.
        let negative = lanes.is_sign_negative().to_bitmask();
        omitted as u64 | select_unpredictable(negative & winners == 0, plain, greatest - plain)
    }

    /// What defines the code of any quaternion.
    pub(super) fn encode_general(self, quaternion: [f32; 4]) -> u64 {
        let unit = if is_unit(f32x4::from_array(quaternion)) { quaternion } else { normalized(quaternion) };
        let omitted = largest(unit);
        let scale = self.scale.copysign(unit[omitted]);
        let mut sent = SENT[omitted].map(|at| whole(unit[at] * scale + WHOLE).clamp(-self.half(), self.half()));
        // Shrinks the longest sent component until the decoded value would omit the same one again.
        loop {
            let code = self.join(omitted, sent);
            if self.is_valid(code) && largest(self.decode(code)) == omitted {
                return code;
            }
            let longest = (0..3).max_by_key(|&at| sent[at].abs()).unwrap_or(0);
            sent[longest] -= sent[longest].signum();
        }
    }

    /// The unit quaternion of a valid code.
    #[inline(always)]
    pub fn decode(self, code: u64) -> [f32; 4] {
        let (omitted, sent) = self.split(code);
        let [a, b, c] = sent;
        // The same number either way, but the narrow one is left over from `is_valid`.
        let square = self.omitted_square(sent);
        let square = if self.bits < 16 { square as i32 as f32 } else { square as f32 };
        // Dividing, unlike multiplying by the step, gives exactly 1 for the identity.
        let largest = libm::sqrtf(square / self.omitted_square([0; 3]) as f32);
        let early = f32x4::from_i32x4(i32x4::from_array([a as i32, b as i32, c as i32, c as i32])) * self.step;
        let [a, b, c, _] = early.to_array();
        // Masks place the lanes: stores at a varying index would stall the load that follows them.
        let [before, at, after] = &PLACES[omitted];
        let masked = |lanes: f32x4, mask: &u32x4| lanes & f32x4::from_bits(*mask);
        (masked(early, before) | masked(f32x4::splat(largest), at) | masked(f32x4::from_array([a, a, b, c]), after))
            .to_array()
    }
}

/// Its arguments are what the fast path already has in registers.
#[cold]
#[inline(never)]
fn encode_slow_path(bits: u32, lanes: f32x4) -> u64 {
    Rotation::new(bits).encode_general(lanes.to_array())
}

#[inline(always)]
fn swap_halves(lanes: f32x4) -> f32x4 {
    let [x, y, z, w] = lanes.to_array();
    f32x4::from_array([z, w, x, y])
}

#[inline(always)]
fn swap_neighbours(lanes: f32x4) -> f32x4 {
    let [x, y, z, w] = lanes.to_array();
    f32x4::from_array([y, x, w, z])
}

/// The order of the additions is part of the format.
#[inline(always)]
fn is_unit(lanes: f32x4) -> bool {
    let squares = lanes * lanes;
    let [xz, yw, ..] = (squares + swap_halves(squares)).to_array();
    (xz + yw - 1.0).abs() <= UNIT_TOLERANCE
}

/// The index of the first component of the greatest magnitude.
#[inline(always)]
fn largest([x, y, z, w]: [f32; 4]) -> usize {
    let (x, y, z, w) = (x.abs(), y.abs(), z.abs(), w.abs());
    let (low, high) = (if y > x { y } else { x }, if w > z { w } else { z });
    if high > low { 2 + usize::from(w > z) } else { usize::from(y > x) }
}

/// The integer that is left in a number by adding [`WHOLE`].
#[inline(always)]
fn whole(shifted: f32) -> i64 {
    (shifted.to_bits() as i32).wrapping_sub(WHOLE.to_bits() as i32).into()
}

fn normalized(quaternion: [f32; 4]) -> [f32; 4] {
    let wide = quaternion.map(f64::from);
    let length = libm::sqrt(wide.iter().map(|part| part * part).sum());
    if length.is_normal() { wide.map(|part| (part / length) as f32) } else { IDENTITY }
}
