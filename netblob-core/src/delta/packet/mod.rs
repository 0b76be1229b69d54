//! The codes of a packet's masks, times and numbers. They favour bodies in motion, which make most of a game's traffic.
//!
//! Their bits are under "Updates in packets" in docs/wire-format-deltas.md.

mod hint;
mod mask;
mod prefix_code;
mod residual;
mod tables;

use super::coders::{Coders, HINTING_RATES};
use super::elapsed::{Grid, Ticks};
use super::format::{Format, Site, Turn};
use super::mask::Mask;
use crate::codec::DecodeResult;
use crate::object::FieldMask;
use crate::quantize::Rotation;
use crate::stream::{BitReader, BitWriter, Code};
use hint::{Hint, Spread};

/// A time starts with a number of this many bits.
const TIME_BITS: u32 = 5;
/// Up to this many ticks of the first grid are that number itself. The numbers above name a grid.
const SHORT_TICKS: u32 = 26;

#[derive(Default)]
pub(super) struct PacketFormat {
    /// How the rates have changed in this update, by their slots.
    rates: [Spread; HINTING_RATES],
}

impl PacketFormat {
    #[inline(always)]
    fn note_rate(&mut self, site: Site<'_>, lanes: &[i64]) {
        if let Some(slot) = site.field.rate_slot {
            self.rates[slot] = Spread::of(lanes);
        }
    }
}

/// The fewest ticks that follow the number of this grid.
fn least_ticks(grid: usize) -> u32 {
    if grid == 0 { SHORT_TICKS + 1 } else { 1 }
}

impl Format for PacketFormat {
    /// Most physics engines step. The usual tick rates divide one of the first four; the last takes any other.
    const GRIDS: &'static [Grid] =
        &[Grid::stepped(80, 3), Grid::smooth(80, 3), Grid::stepped(75, 3), Grid::stepped(96, 3), Grid::smooth(1, 9)];
    const LATER_GRID_BITS: u32 = TIME_BITS + 4;

    #[inline]
    fn usually_omitted(_: Rotation, _: u64) -> Option<usize> {
        None
    }

    #[inline]
    fn write_mask(coders: &Coders, mask: Mask<'_>, w: &mut BitWriter<'_>) {
        mask::write(coders.moving, mask, w);
    }

    #[inline]
    fn read_mask(coders: &Coders, r: &mut BitReader<'_>, mask: &mut FieldMask) -> DecodeResult<()> {
        mask::read(coders.moving, r, coders.fields.len(), mask)
    }

    #[inline]
    fn time_code(Ticks { grid, count }: Ticks) -> Code {
        let Some(beyond_least) = count.checked_sub(least_ticks(grid)) else {
            return Code::new(count.into(), TIME_BITS);
        };
        let prefix = Code::new(u64::from(SHORT_TICKS + 1) + grid as u64, TIME_BITS);
        prefix.then(Code::golomb(beyond_least.into(), Self::GRIDS[grid].order))
    }

    #[inline]
    fn read_time(r: &mut BitReader<'_>) -> DecodeResult<Ticks> {
        let count = r.read_bits(TIME_BITS)? as u32;
        match count.checked_sub(SHORT_TICKS + 1) {
            None => Ok(Ticks { grid: 0, count }),
            Some(grid) => Ticks::read::<Self>(r, grid as usize, least_ticks(grid as usize)),
        }
    }

    #[inline]
    fn write_numbers(&mut self, site: Site<'_>, lanes: &[i64], bits: u32, w: &mut BitWriter<'_>) {
        residual::write(w, lanes, Hint::new(site, bits, &self.rates));
        self.note_rate(site, lanes);
    }

    #[inline]
    fn read_numbers(
        &mut self,
        site: Site<'_>,
        lanes: &mut [i64],
        bits: u32,
        r: &mut BitReader<'_>,
    ) -> DecodeResult<()> {
        residual::read(r, lanes, bits, Hint::new(site, bits, &self.rates))?;
        self.note_rate(site, lanes);
        Ok(())
    }

    #[inline]
    fn write_turn(&self, site: Site<'_>, turn: Turn, bits: u32, w: &mut BitWriter<'_>) {
        let hint = Hint::new(site, bits, &self.rates);
        if let Some(omitted) = turn.omitted {
            hint.widths.code(tables::OTHER_OMITTED).then(Code::new(omitted as u64, 2)).write(w);
        }
        residual::write(w, &turn.residuals, hint);
    }

    #[inline]
    fn read_turn(&self, site: Site<'_>, bits: u32, r: &mut BitReader<'_>) -> DecodeResult<Turn> {
        let hint = Hint::new(site, bits, &self.rates);
        let omits_other = hint.widths.code(tables::OTHER_OMITTED).skip(r);
        let omitted = if omits_other { Some(r.read_bits(2)? as usize) } else { None };
        let mut residuals = [0; 3];
        residual::read(r, &mut residuals, bits, hint)?;
        Ok(Turn { omitted, residuals })
    }
}
