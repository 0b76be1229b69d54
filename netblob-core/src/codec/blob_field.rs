//! A field of a struct, a tuple or a variant, for code that does not know its type.

use super::{DecodeResult, ShapeRef, Size, Wire, shape_of};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::stream::BitReader;

/// One sent field.
#[derive(Clone, Copy, Debug)]
pub struct BlobField {
    /// `Type.field`; empty unless the type is derived.
    pub(crate) site: &'static str,
    pub(crate) shape: ShapeRef,
    pub(super) size: Size,
    /// What its words mean.
    pub kind: Kind,
    /// Moves past it, and fills the words that its kind takes.
    pub read: fn(&mut BitReader<'_>, &mut [u64]) -> DecodeResult<()>,
}

impl BlobField {
    pub(super) const fn of<K, L, T: Wire<K, L>>() -> Self {
        Self { site: "", shape: shape_of::<K, L, T>, size: T::WIRE_SIZE, kind: T::WIRE_KIND, read: read::<K, L, T> }
    }

    /// The entry for the field `Type.field`.
    pub const fn at(self, site: &'static str) -> Self {
        Self { site, ..self }
    }

    /// The field's name.
    pub fn name(&self) -> &'static str {
        self.site.split_once('.').map_or(self.site, |(_, name)| name)
    }
}

fn read<K, L, T: Wire<K, L>>(reader: &mut BitReader<'_>, words: &mut [u64]) -> DecodeResult<()> {
    let value = T::read_wire(reader)?;
    if const { T::WIRE_KIND.words() == 0 } {
        return Ok(());
    }
    value.to_wire_words(words).map_err(|_| DecodeErrorKind::OutOfRange.into())
}
