//! Unit quaternions by their three smallest components.
//!
//! A code holds the index of the largest component in its lowest two bits, then the other three in
//! the order x, y, z, w. The quaternion is negated if need be, so that the largest is positive.

use core::f32::consts::SQRT_2;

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

const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// How far a squared length may be from 1 and still count as a unit.
const UNIT_TOLERANCE: f32 = 1.0 / (1 << 20) as f32;

impl Rotation {
    /// The quantizer with `bits` bits, from 2 to 20, for each sent component.
    pub const fn new(bits: u32) -> Self {
        let scale = low_bits(bits - 1) as f32 * SQRT_2;
        Self {
            bits,
            scale,
            step: 1.0 / scale,
        }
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
        let lane =
            |at: u32| (code >> (2 + at * self.bits) & low_bits(self.bits)) as i64 - self.half();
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
    #[inline(always)]
    pub fn encode(self, quaternion: [f32; 4]) -> u64 {
        let [x, y, z, w] = quaternion;
        let is_unit = ((x * x + z * z) + (y * y + w * w) - 1.0).abs() <= UNIT_TOLERANCE;
        let unit = if is_unit {
            quaternion
        } else {
            normalized(quaternion)
        };
        let omitted = largest(unit);
        let scale = self.scale.copysign(unit[omitted]);
        let [a, b, c] = SENT[omitted];
        let sent = [
            round(unit[a] * scale),
            round(unit[b] * scale),
            round(unit[c] * scale),
        ];
        let longest = (sent[0] * sent[0])
            .max(sent[1] * sent[1])
            .max(sent[2] * sent[2]);
        if self.omitted_square(sent) - longest > (self.half() * self.half()) >> 18 {
            self.join(omitted, sent)
        } else {
            self.settle_tie(omitted, sent)
        }
    }

    /// Shrinks the longest sent component until the decoded value omits the same one again.
    #[cold]
    #[inline(never)]
    fn settle_tie(self, omitted: usize, mut sent: [i64; 3]) -> u64 {
        sent = sent.map(|steps| steps.clamp(-self.half(), self.half()));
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
        let square = self.omitted_square(sent);
        let mut quaternion = [0.0; 4];
        for (at, steps) in SENT[omitted].into_iter().zip(sent) {
            quaternion[at] = steps as f32 * self.step;
        }
        // Dividing, unlike multiplying by the step, gives exactly 1 for the identity.
        quaternion[omitted] = libm::sqrtf(square as f32 / self.omitted_square([0; 3]) as f32);
        quaternion
    }
}

/// The index of the first component of the greatest magnitude.
#[inline(always)]
fn largest([x, y, z, w]: [f32; 4]) -> usize {
    let (x, y, z, w) = (x.abs(), y.abs(), z.abs(), w.abs());
    let (low, high) = (if y > x { y } else { x }, if w > z { w } else { z });
    core::hint::select_unpredictable(high > low, 2 + usize::from(w > z), usize::from(y > x))
}

/// The nearest integer, ties to even, for magnitudes under 2^22.
#[inline(always)]
fn round(value: f32) -> i64 {
    const SHIFT: f32 = (3 << 22) as f32;
    i64::from((value + SHIFT).to_bits()) - i64::from(SHIFT.to_bits())
}

#[cold]
#[inline(never)]
fn normalized(quaternion: [f32; 4]) -> [f32; 4] {
    let wide = quaternion.map(f64::from);
    let length = libm::sqrt(wide.iter().map(|part| part * part).sum());
    if length.is_normal() {
        wide.map(|part| (part / length) as f32)
    } else {
        IDENTITY
    }
}
