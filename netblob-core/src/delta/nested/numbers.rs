//! A nested number or vector, as the residuals of the groups of lanes that changed.

use alloc::vec;
use alloc::vec::Vec;

use crate::codec::DecodeResult;
use crate::delta::indices::Indices;
use crate::delta::residual::{self, GROUP, wrap};
use crate::error::DecodeErrorKind;
use crate::object::tree::{Node, Span, View};
use crate::quantize::Number;
use crate::stream::{BitReader, BitWriter, low_bits};

/// More than any lane takes in full: a varint of 64 bits is the longest.
const MAX_LANE_BYTES: usize = 10;

/// The width that differences wrap at.
fn code_bits(number: Number) -> u32 {
    number.fixed_bits().unwrap_or(u64::BITS)
}

/// The codes of a vector. Only a long one needs the heap.
enum Codes {
    Short([u64; GROUP], usize),
    Long(Vec<u64>),
}

impl Codes {
    fn read(lanes: usize, number: Number, value: View<'_>) -> DecodeResult<Self> {
        let mut codes = if lanes <= GROUP { Self::Short([0; GROUP], lanes) } else { Self::Long(vec![0; lanes]) };
        number.read(codes.lanes(), &mut value.own.reader())?;
        Ok(codes)
    }

    fn lanes(&mut self) -> &mut [u64] {
        match self {
            Self::Short(codes, len) => &mut codes[..*len],
            Self::Long(codes) => codes,
        }
    }
}

pub(super) fn write(
    lanes: usize,
    number: Number,
    old: View<'_>,
    new: View<'_>,
    w: &mut BitWriter<'_>,
) -> DecodeResult<()> {
    let (mut old, mut new) = (Codes::read(lanes, number, old)?, Codes::read(lanes, number, new)?);
    let (old, new, bits) = (old.lanes(), new.lanes(), code_bits(number));
    let mut indices = Indices::new(lanes.div_ceil(GROUP));
    for (group, (old, new)) in old.chunks(GROUP).zip(new.chunks(GROUP)).enumerate() {
        if old != new || indices.is_implied() {
            let mut differences = [0; GROUP];
            for (difference, (old, new)) in differences.iter_mut().zip(old.iter().zip(new)) {
                *difference = wrap(new.wrapping_sub(*old), bits);
            }
            indices.write(group, w);
            residual::write(w, &differences[..old.len()], bits);
        }
    }
    indices.finish(w);
    Ok(())
}

/// Gives the new value, if there is a `base`.
pub(super) fn read(
    lanes: usize,
    number: Number,
    base: Option<View<'_>>,
    r: &mut BitReader<'_>,
) -> DecodeResult<Option<Node>> {
    let mut codes = base.map(|base| Codes::read(lanes, number, base)).transpose()?;
    let (mut indices, bits) = (Indices::new(lanes.div_ceil(GROUP)), code_bits(number));
    while let Some(group) = indices.read(r)? {
        let first = group * GROUP;
        let differences = &mut [0; GROUP][..GROUP.min(lanes - first)];
        residual::read(r, differences, bits)?;
        let Some(codes) = &mut codes else { continue };
        for (code, &difference) in codes.lanes()[first..].iter_mut().zip(&*differences) {
            *code = code.wrapping_add(difference as u64) & low_bits(bits);
            if !number.is_valid(*code) {
                return Err(DecodeErrorKind::OutOfRange.into());
            }
        }
    }
    Ok(codes.map(|mut codes| {
        let mut bytes = vec![0; (lanes + 1) * MAX_LANE_BYTES];
        let mut writer = BitWriter::new(&mut bytes);
        number.write(codes.lanes(), &mut writer);
        let bit_len = writer.bit_len();
        Node::leaf(Span::new(&bytes, bit_len, &[], 0))
    }))
}
