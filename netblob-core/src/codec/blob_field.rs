//! A field of a blob, for tools that do not know the blob's type.

use super::{DecodeResult, Wire};
use crate::error::DecodeErrorKind;
use crate::object::Kind;
use crate::stream::BitReader;

/// One sent field of a derived struct.
#[derive(Clone, Copy, Debug)]
pub struct BlobField {
    /// `Type.field`.
    site: &'static str,
    /// What its words mean.
    pub kind: Kind,
    /// Moves past it, and fills the words that its kind takes.
    pub read: fn(&mut BitReader<'_>, &mut [u64]) -> DecodeResult<()>,
}

impl BlobField {
    pub(super) const fn of<K, L, T: Wire<K, L>>() -> Self {
        Self { site: "", kind: T::WIRE_KIND, read: read::<K, L, T> }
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
