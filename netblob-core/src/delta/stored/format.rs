//! The codes of `DeltaCodec`'s masks, times and numbers. They can never change.

use crate::codec::DecodeResult;
use crate::delta::coders::Coders;
use crate::delta::elapsed::{Grid, Ticks};
use crate::delta::format::{Format, Site, Turn};
use crate::delta::mask::{self, Mask};
use crate::delta::residual;
use crate::object::FieldMask;
use crate::quantize::Rotation;
use crate::stream::{BitReader, BitWriter, Code};

#[derive(Default)]
pub(super) struct StoredFormat;

impl Format for StoredFormat {
    /// The usual tick rates divide one of the first three. The last takes any other, and varying steps.
    const GRIDS: &'static [Grid] = &[Grid::smooth(80, 3), Grid::smooth(75, 3), Grid::smooth(96, 3), Grid::smooth(1, 9)];
    const LATER_GRID_BITS: u32 = 7;

    #[inline]
    fn usually_omitted(rotation: Rotation, base: u64) -> Option<usize> {
        Some(rotation.split(base).0)
    }

    #[inline]
    fn write_mask(_: &Coders, mask: Mask<'_>, w: &mut BitWriter<'_>) {
        mask.write(w);
    }

    #[inline]
    fn read_mask(coders: &Coders, r: &mut BitReader<'_>, mask: &mut FieldMask) -> DecodeResult<()> {
        mask::read(r, coders.fields.len(), mask)
    }

    #[inline]
    fn time_code(Ticks { grid, count }: Ticks) -> Code {
        let Some(beyond_first) = count.checked_sub(1) else { return Code::new(0, 3) };
        let prefix = if grid == 0 { Code::ONE } else { Code::new((grid as u64) << 1, 3) };
        prefix.then(Code::golomb(beyond_first.into(), Self::GRIDS[grid].order))
    }

    #[inline]
    fn read_time(r: &mut BitReader<'_>) -> DecodeResult<Ticks> {
        let grid = match r.read_bool()? {
            true => 0,
            false => match r.read_bits(2)? {
                0 => return Ok(Ticks::NONE),
                grid => grid as usize,
            },
        };
        Ticks::read::<Self>(r, grid, 1)
    }

    #[inline]
    fn write_numbers(&mut self, _: Site<'_>, lanes: &[i64], bits: u32, w: &mut BitWriter<'_>) {
        residual::write(w, lanes, bits);
    }

    #[inline]
    fn read_numbers(&mut self, _: Site<'_>, lanes: &mut [i64], bits: u32, r: &mut BitReader<'_>) -> DecodeResult<()> {
        residual::read(r, lanes, bits)
    }

    #[inline]
    fn write_turn(&self, _: Site<'_>, turn: Turn, bits: u32, w: &mut BitWriter<'_>) {
        match turn.omitted {
            Some(omitted) => w.write_bits((omitted as u64) << 1 | 1, 3),
            None => w.write_bool(false),
        }
        residual::write(w, &turn.residuals, bits);
    }

    #[inline]
    fn read_turn(&self, _: Site<'_>, bits: u32, r: &mut BitReader<'_>) -> DecodeResult<Turn> {
        let omitted = if r.read_bool()? { Some(r.read_bits(2)? as usize) } else { None };
        let mut residuals = [0; 3];
        residual::read(r, &mut residuals, bits)?;
        Ok(Turn { omitted, residuals })
    }
}
