//! What is known of a field's residuals before they are read.
//!
//! A prediction is off because the rate did not change evenly, so it is off by more, and in the lanes, where the rate
//! changed more. Only the update itself is looked at, which can thus be parsed without its baseline.

use super::prefix_code::PrefixCode;
use super::tables::{self, Drops};
use crate::delta::coder::{Coding, FieldCoder};
use crate::delta::format::Site;
use crate::delta::residual::GROUP;
use crate::quantize::Number;
use crate::stream::{bits_for, zigzag};

/// A lane is quiet if its length is this far below the greatest.
const QUIET_DROP: u32 = 5;
/// A field is steady if the change of its rate moves it by at most this many bits.
const STEADY_WIDTH: i32 = 4;
/// Relative widths count down from this far above the expected one.
const HEADROOM: u32 = 4;
/// A float of up to this many bits is coarse.
const COARSE_BITS: u32 = 16;
/// An exact float's change usually leaves about this many of its highest bits alone.
const EXPONENT_BITS: u32 = 8;

/// The size of a rate's residuals. The default is for one that has not changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    width: u16,
    /// A bit for each quiet lane.
    quiet: u16,
}

impl Spread {
    #[inline]
    pub(super) fn of(lanes: &[i64]) -> Self {
        let width = bits_for(lanes.iter().fold(0, |all, &lane| all | zigzag(lane)));
        let quiet = width.checked_sub(QUIET_DROP).map_or(0, |longest| {
            lanes.iter().rfold(0, |quiet, &lane| quiet << 1 | u16::from(zigzag(lane) >> longest == 0))
        });
        Self { width: width as u16, quiet }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Hint {
    pub(super) widths: &'static PrefixCode,
    /// The width of symbol 0, if the symbols count down.
    top: Option<u32>,
    /// A bit for each quiet lane, if that is known.
    quiet: Option<u16>,
}

impl Hint {
    /// For a field whose numbers have `bits` bits.
    #[inline(always)]
    pub(super) fn new(site: Site<'_>, bits: u32, rates: &[Spread]) -> Self {
        Self::from_rate(site, rates).unwrap_or_else(|| Self::from_declaration(site.field, bits))
    }

    #[inline(always)]
    fn from_rate(site: Site<'_>, rates: &[Spread]) -> Option<Self> {
        let motion = site.motion.filter(|motion| motion.has_time())?;
        let rate = if motion.has_new_rate() { rates[motion.rate_slot()?] } else { Spread::default() };
        let expected = match motion.scale() {
            Some(scale) => i32::from(rate.width) + scale,
            None if rate.width == 0 => 0,
            None => return None,
        };
        let by_width = match expected > STEADY_WIDTH {
            true => Self::around(expected as u32),
            false => Self::plain(&tables::STEADY),
        };
        Some(Self { quiet: Some(rate.quiet), ..by_width })
    }

    #[inline(always)]
    fn from_declaration(field: &FieldCoder, bits: u32) -> Self {
        match field.coding {
            _ if bits <= COARSE_BITS || field.at.len() > GROUP => Self::plain(&tables::COARSE),
            Coding::Numbers { number: Number::Integer { .. } | Number::Varint { .. }, .. } => {
                Self::plain(&tables::COARSE)
            }
            Coding::Numbers { number: Number::Float { .. }, .. } => Self::around(bits - EXPONENT_BITS),
            _ => Self::plain(&tables::FINE),
        }
    }

    #[inline(always)]
    fn plain(widths: &'static PrefixCode) -> Self {
        Self { widths, top: None, quiet: None }
    }

    #[inline(always)]
    fn around(expected: u32) -> Self {
        Self { widths: &tables::RELATIVE, top: Some(expected + HEADROOM), quiet: None }
    }

    /// The symbol of a width, and the width of a symbol. Where there is none, the result is larger than any.
    #[inline(always)]
    pub(super) fn convert(self, number: u32) -> u32 {
        self.top.map_or(number, |top| top.wrapping_sub(number))
    }

    /// The codes of the first lane's drop.
    #[inline(always)]
    pub(super) fn drops(self) -> &'static Drops {
        match self.quiet {
            None => &tables::UNKNOWN_LANE,
            Some(quiet) if quiet & 1 == 0 => &tables::BUSY_LANE,
            Some(_) => &tables::QUIET_LANE,
        }
    }

    /// The hint for what follows the first `lanes`.
    #[inline(always)]
    pub(super) fn after(self, lanes: usize) -> Self {
        Self { quiet: self.quiet.map(|quiet| quiet >> lanes), ..self }
    }
}
