//! Unit vectors, as a point on an unfolded octahedron.
//!
//! Every pair of codes is a unit vector, and the six axes are exact.

use super::round;
use crate::stream::low_bits;

/// The quantizer of `normal(bits = N)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Normal {
    /// The steps from the middle of the square to its edge.
    half: i64,
}

impl Normal {
    pub(crate) const fn new(bits: u32) -> Self {
        Self { half: low_bits(bits - 1) as i64 }
    }

    /// The greatest code of either lane.
    pub(crate) const fn top(self) -> u64 {
        2 * self.half as u64
    }

    /// The codes of a vector of any length. One without a direction is +z.
    #[inline]
    pub(crate) fn encode(self, [x, y, z]: [f64; 3]) -> [u64; 2] {
        let scale = self.half as f64 / (x.abs() + y.abs() + z.abs());
        if !scale.is_normal() {
            return [self.half as u64; 2];
        }
        let (mut u, mut v) = (round(x.abs() * scale), round(y.abs() * scale));
        if z < 0.0 && u + v < self.half {
            (u, v) = (self.half - v, self.half - u);
        }
        // A component that decodes to zero has no sign, so each vector has one pair of codes.
        let [across, along, _] = self.unfold(u, v);
        let lane = |steps: i64, negative: bool| (self.half + if negative { -steps } else { steps }) as u64;
        [lane(u, x < 0.0 && across > 0), lane(v, y < 0.0 && along > 0)]
    }

    #[inline]
    pub(crate) fn decode(self, [u, v]: [u64; 2]) -> [f64; 3] {
        let (u, v) = (u as i64 - self.half, v as i64 - self.half);
        let [x, y, z] = self.unfold(u.abs(), v.abs());
        let length = libm::sqrt((x * x + y * y + z * z) as f64);
        [(x * u.signum()) as f64 / length, (y * v.signum()) as f64 / length, z as f64 / length]
    }

    /// The point of the octahedron, without the signs of x and y.
    #[inline]
    fn unfold(self, u: i64, v: i64) -> [i64; 3] {
        let z = self.half - u - v;
        if z < 0 { [self.half - v, self.half - u, z] } else { [u, v, z] }
    }
}
