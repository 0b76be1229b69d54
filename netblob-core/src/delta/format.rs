//! The codes in which packets and `DeltaCodec` differ. The order of an update's parts is the same in both.

use super::coder::FieldCoder;
use super::coders::Coders;
use super::elapsed::{Grid, Ticks};
use super::mask::Mask;
use super::predict::Motion;
use crate::codec::DecodeResult;
use crate::object::FieldMask;
use crate::quantize::Rotation;
use crate::stream::{BitReader, BitWriter, Code};

/// One value codes one update, so a field's code may depend on the fields before it.
pub(super) trait Format: Default {
    /// The clocks that an elapsed time may be counted in, in the order in which the encoder tries them.
    const GRIDS: &'static [Grid];

    /// The fewest bits of a time on any grid but the first.
    const LATER_GRID_BITS: u32;

    /// The component that a rotation is expected to omit, or `None` for the largest after the predicted turn.
    fn usually_omitted(rotation: Rotation, base: u64) -> Option<usize>;

    /// The mask of an update that has a baseline.
    fn write_mask(coders: &Coders, mask: Mask<'_>, w: &mut BitWriter<'_>);
    fn read_mask(coders: &Coders, r: &mut BitReader<'_>, mask: &mut FieldMask) -> DecodeResult<()>;

    fn time_code(ticks: Ticks) -> Code;
    fn read_time(r: &mut BitReader<'_>) -> DecodeResult<Ticks>;

    /// The residuals of a field whose numbers have `bits` bits.
    fn write_numbers(&mut self, site: Site<'_>, lanes: &[i64], bits: u32, w: &mut BitWriter<'_>);
    fn read_numbers(&mut self, site: Site<'_>, lanes: &mut [i64], bits: u32, r: &mut BitReader<'_>)
    -> DecodeResult<()>;

    fn write_turn(&self, site: Site<'_>, turn: Turn, bits: u32, w: &mut BitWriter<'_>);
    fn read_turn(&self, site: Site<'_>, bits: u32, r: &mut BitReader<'_>) -> DecodeResult<Turn>;
}

/// A field in an update, and what predicts it there.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) field: &'a FieldCoder,
    pub(super) motion: Option<&'a Motion<'a>>,
}

/// How a rotation differs from what was expected.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The component that it omits, unless that is the expected one.
    pub(super) omitted: Option<usize>,
    pub(super) residuals: [i64; 3],
}
