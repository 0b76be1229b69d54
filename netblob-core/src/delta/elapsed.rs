//! The time by which an update's fields are predicted.
//!
//! Its bits are under "The elapsed time" in docs/wire-format-deltas.md.
//!
//! The encoder fits it to the states rather than read a clock: a game's physics rarely runs in step
//! with its network ticks, and an object may have stood still for part of the time.

use super::format::Format;
use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::BitReader;

const MAX_TICKS: u32 = 1 << 20;

/// A clock whose ticks an elapsed time is counted in.
pub(super) struct Grid {
    units_per_tick: u32,
    lead: u32,
    /// Of the exp-Golomb code of the ticks.
    pub(super) order: u32,
}

impl Grid {
    /// For rates that change evenly all the time.
    pub(super) const fn smooth(units_per_tick: u32, order: u32) -> Self {
        Self { units_per_tick, lead: 0, order }
    }

    /// For a semi-implicit Euler step in each tick: the rate changes first, and the new one holds for the whole tick.
    pub(super) const fn stepped(units_per_tick: u32, order: u32) -> Self {
        Self { units_per_tick, lead: units_per_tick, order }
    }
}

/// A time as it is sent: a number of ticks on one of a format's grids.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    pub(super) grid: usize,
    pub(super) count: u32,
}

impl Ticks {
    /// No time, which turns prediction off.
    pub(super) const NONE: Self = Self { grid: 0, count: 0 };

    /// Reads how many more than `least` they are.
    #[inline]
    pub(super) fn read<F: Format>(r: &mut BitReader<'_>, grid: usize, least: u32) -> Result<Self, DecodeError> {
        match r.read_golomb(F::GRIDS[grid].order)? {
            more if more < MAX_TICKS.into() => Ok(Self { grid, count: least + more as u32 }),
            _ => Err(DecodeErrorKind::OutOfRange.into()),
        }
    }

    #[inline]
    pub(super) fn elapsed<F: Format>(self) -> Elapsed {
        let grid = &F::GRIDS[self.grid];
        Elapsed { units: self.count * grid.units_per_tick, lead: if self.count == 0 { 0 } else { grid.lead } }
    }
}

/// A field moves at the mean of its two rates for `units`, and at half their difference for `lead`.
#[derive(Clone, Copy)]
pub(super) struct Elapsed {
    pub(super) units: u32,
    pub(super) lead: u32,
}

impl Elapsed {
    /// The units of time in a second.
    pub(super) const PER_SECOND: f64 = 9600.0;
}

/// How one lane moved, in steps.
#[derive(Clone, Copy, Default)]
pub(super) struct Movement {
    pub(super) distance: f64,
    /// The mean of its old and its new rate, per unit of time.
    pub(super) speed: f64,
    /// Half their difference.
    pub(super) speed_up: f64,
}

/// A least-squares fit of the time in which some lanes moved as they did, at their speeds.
#[derive(Default)]
pub(super) struct Fit {
    /// The first lanes. More would tell the time little better.
    lanes: [Movement; 9],
    len: usize,
}

impl Fit {
    /// A movement of fewer steps tells the time too roughly to predict other fields by.
    const RELIABLE_STEPS: f64 = 16.0;

    #[inline]
    pub(super) fn add(&mut self, movement: Movement) {
        if let Some(lane) = self.lanes.get_mut(self.len).filter(|_| movement.speed != 0.0) {
            *lane = movement;
            self.len += 1;
        }
    }

    #[inline]
    fn lanes(&self) -> impl Iterator<Item = &Movement> {
        self.lanes[..self.len].iter()
    }

    #[inline]
    pub(super) fn is_reliable(&self) -> bool {
        self.lanes().any(|lane| lane.distance.abs() >= Self::RELIABLE_STEPS)
    }

    /// The time, or none, that makes the update about the shortest.
    #[inline]
    pub(super) fn best<F: Format>(&self) -> Ticks {
        let square: f64 = self.lanes().map(|lane| lane.speed * lane.speed).sum();
        let smooth_units = self.lanes().map(|lane| lane.speed * lane.distance).sum::<f64>() / square;
        let mut best = Ticks::NONE;
        if !(smooth_units.is_finite() && smooth_units > 0.0) {
            return best;
        }
        let units_per_lead = self.lanes().map(|lane| lane.speed * lane.speed_up).sum::<f64>() / square;
        let mut least = F::time_code(best).bit_len() as f64 + self.residual_bits(0.0, 0);
        let unbeatable = f64::from(F::LATER_GRID_BITS) + self.residual_bits(smooth_units, 0);
        for (grid, &Grid { units_per_tick, lead, .. }) in F::GRIDS.iter().enumerate() {
            let units = if lead == 0 { smooth_units } else { smooth_units - units_per_lead * f64::from(lead) };
            let count = (units * (1.0 / f64::from(units_per_tick)) + 0.5) as u32;
            let ticks = Ticks { grid, count: count.min(MAX_TICKS) };
            let Elapsed { units, lead } = ticks.elapsed::<F>();
            let bits = F::time_code(ticks).bit_len() as f64 + self.residual_bits(units.into(), lead);
            if bits < least {
                (best, least) = (ticks, bits);
            }
            if least <= unbeatable {
                break;
            }
        }
        best
    }

    /// About what the lanes' residuals cost after `units` of time, give or take a constant.
    #[inline]
    fn residual_bits(&self, units: f64, lead: u32) -> f64 {
        let residual = |lane: &Movement| match lead {
            0 => lane.distance - lane.speed * units,
            _ => lane.distance - lane.speed * units - lane.speed_up * f64::from(lead),
        };
        rough_log2(self.lanes().map(|lane| 1.0 + 2.0 * residual(lane).abs()).product())
    }
}

/// Within 0.09 of `log2(value) + 1023`, and the same on every platform.
#[inline]
fn rough_log2(value: f64) -> f64 {
    value.to_bits() as i64 as f64 / (1u64 << 52) as f64
}
