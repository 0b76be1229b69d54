//! The time by which an update's fields are predicted.
//!
//! Its bits are under "The elapsed time" in docs/wire-format-deltas.md.
//!
//! The encoder fits it to the states rather than read a clock: a game's physics rarely runs in step
//! with its network ticks, and an object may have stood still for part of the time.

use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, bits_for};

/// A clock whose ticks an elapsed time is counted in.
struct Grid {
    prefix: u64,
    prefix_bits: u32,
    units_per_tick: u32,
    /// Of the exp-Golomb code of the ticks.
    order: u32,
}

const fn grid(prefix: u64, prefix_bits: u32, units_per_tick: u32, order: u32) -> Grid {
    Grid { prefix, prefix_bits, units_per_tick, order }
}

/// The usual tick rates divide one of the first three. The last takes any other, and varying steps.
const GRIDS: [Grid; 4] = [grid(1, 1, 80, 3), grid(2, 3, 75, 3), grid(4, 3, 96, 3), grid(6, 3, 1, 9)];
const NONE_BITS: u32 = 3;
const MAX_TICKS: u32 = 1 << 20;

/// A number of ticks on one of the grids. The default, no time, turns prediction off.
#[derive(Clone, Copy, Default)]
pub(super) struct Elapsed {
    grid: usize,
    ticks: u32,
}

impl Elapsed {
    /// The units of time in a second.
    pub(super) const PER_SECOND: f64 = 9600.0;

    #[inline]
    pub(super) fn units(self) -> u32 {
        self.ticks * GRIDS[self.grid].units_per_tick
    }

    #[inline]
    pub(super) fn write(self, w: &mut BitWriter<'_>) {
        if self.ticks == 0 {
            return w.write_bits(0, NONE_BITS);
        }
        let grid = &GRIDS[self.grid];
        w.write_bits(grid.prefix, grid.prefix_bits);
        w.write_golomb((self.ticks - 1).into(), grid.order);
    }

    #[inline]
    pub(super) fn read(r: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let grid = match r.read_bool()? {
            true => 0,
            false => match r.read_bits(2)? {
                0 => return Ok(Self::default()),
                grid => grid as usize,
            },
        };
        match r.read_golomb(GRIDS[grid].order)? {
            ticks if ticks < MAX_TICKS.into() => Ok(Self { grid, ticks: ticks as u32 + 1 }),
            _ => Err(DecodeErrorKind::OutOfRange.into()),
        }
    }

    fn bit_len(self) -> u32 {
        let grid = &GRIDS[self.grid];
        match self.ticks.checked_sub(1) {
            Some(code) => grid.prefix_bits + 2 * bits_for((code >> grid.order) as u64 + 1) - 1 + grid.order,
            None => NONE_BITS,
        }
    }
}

/// A least-squares fit of the time in which some lanes moved as they did, at their speeds.
#[derive(Default)]
pub(super) struct Fit {
    /// The speeds and movements of the first lanes. More would tell the time little better.
    lanes: [(f64, f64); 9],
    len: usize,
}

impl Fit {
    /// A movement of fewer steps tells the time too roughly to predict other fields by.
    const RELIABLE_STEPS: f64 = 16.0;
    /// The fewest bits of a time on any grid but the first.
    const LATER_GRID_BITS: f64 = 7.0;

    /// Adds a lane, by its steps per unit of time and the steps that it moved.
    #[inline]
    pub(super) fn add(&mut self, speed: f64, moved: f64) {
        if let Some(lane) = self.lanes.get_mut(self.len).filter(|_| speed != 0.0) {
            *lane = (speed, moved);
            self.len += 1;
        }
    }

    #[inline]
    fn lanes(&self) -> impl Iterator<Item = (f64, f64)> {
        self.lanes[..self.len].iter().copied()
    }

    #[inline]
    pub(super) fn is_reliable(&self) -> bool {
        self.lanes().any(|(_, moved)| moved.abs() >= Self::RELIABLE_STEPS)
    }

    /// The time, or none, that makes the update about the shortest.
    #[inline]
    pub(super) fn best(&self) -> Elapsed {
        let along: f64 = self.lanes().map(|(speed, moved)| speed * moved).sum();
        let units = along / self.lanes().map(|(speed, _)| speed * speed).sum::<f64>();
        let mut best = Elapsed::default();
        if !(units.is_finite() && units > 0.0) {
            return best;
        }
        let mut least = f64::from(NONE_BITS) + self.residual_bits(0.0);
        let unbeatable = Self::LATER_GRID_BITS + self.residual_bits(units);
        for (grid, Grid { units_per_tick, .. }) in GRIDS.iter().enumerate() {
            let ticks = (units * (1.0 / f64::from(*units_per_tick)) + 0.5) as u32;
            let elapsed = Elapsed { grid, ticks: ticks.min(MAX_TICKS) };
            let bits = f64::from(elapsed.bit_len()) + self.residual_bits(elapsed.units().into());
            if bits < least {
                (best, least) = (elapsed, bits);
            }
            if least <= unbeatable {
                break;
            }
        }
        best
    }

    /// About what the lanes' residuals cost after `units` of time, give or take a constant.
    #[inline]
    fn residual_bits(&self, units: f64) -> f64 {
        rough_log2(self.lanes().map(|(speed, moved)| 1.0 + 2.0 * (moved - speed * units).abs()).product())
    }
}

/// Within 0.09 of `log2(value) + 1023`, and the same on every platform.
#[inline]
fn rough_log2(value: f64) -> f64 {
    value.to_bits() as i64 as f64 / (1u64 << 52) as f64
}
