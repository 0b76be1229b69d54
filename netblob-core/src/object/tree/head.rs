//! The start of a value that has parts, which says how many and what they are.

use crate::codec::{BlobField, DecodeResult, Shape, Structure};
use crate::error::{DecodeError, DecodeErrorKind};
use crate::stream::{BitReader, BitWriter, bits_for};

/// What a value's shape, with its tag or its length, says of its parts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    /// The number of parts.
    pub(crate) count: usize,
    /// The variant of an enum, or else 0.
    pub(crate) tag: usize,
    parts: PartShapes,
    /// If the parts are one level deeper, what each counts against the allocation budget.
    part_memory: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
enum PartShapes {
    Each(&'static [BlobField]),
    All(&'static Shape),
}

impl Shape {
    /// The head of a value with this tag or length, which must be valid; `None` if the shape has no parts.
    pub(crate) fn head(&self, tag_or_len: usize) -> Option<Head> {
        let of_fields = |fields: &'static [BlobField], tag| Head {
            count: fields.len(),
            tag,
            parts: PartShapes::Each(fields),
            part_memory: None,
        };
        let of_items = |count, item, part_memory| Head { count, tag: 0, parts: PartShapes::All(item), part_memory };
        match self.structure {
            Structure::Opaque | Structure::Text(_) | Structure::Numbers { .. } => None,
            Structure::Fields(fields) => Some(of_fields(fields, 0)),
            Structure::Variants(variants) => Some(of_fields(variants[tag_or_len].fields, tag_or_len)),
            Structure::Pointer { target, memory } => Some(of_items(1, target(), Some(memory))),
            Structure::Array { len, item } => Some(of_items(len, item(), None)),
            Structure::List { item, item_memory, .. } => {
                Some(of_items(tag_or_len, item(), (item_memory > 0).then_some(item_memory)))
            }
        }
    }

    /// Reads and validates a value's tag or length, if it has one.
    pub(crate) fn read_head(&self, reader: &mut BitReader<'_>) -> DecodeResult<Option<Head>> {
        let tag_or_len = match self.structure {
            Structure::Variants(variants) => match reader.read_bits(tag_bits(variants.len()))? as usize {
                tag if tag < variants.len() => tag,
                _ => return Err(locate(DecodeErrorKind::OutOfRange.into(), self.name)),
            },
            Structure::List { length, .. } => length.read(0, reader)?,
            _ => 0,
        };
        Ok(self.head(tag_or_len))
    }

    /// Writes what [`read_head`](Self::read_head) reads. A length must be within its limit.
    pub(crate) fn write_head(&self, head: &Head, writer: &mut BitWriter<'_>) {
        match self.structure {
            Structure::Variants(variants) => writer.write_bits(head.tag as u64, tag_bits(variants.len())),
            Structure::List { length, .. } => length.write_valid(head.count, writer),
            _ => {}
        }
    }
}

fn tag_bits(variants: usize) -> u32 {
    bits_for(variants.saturating_sub(1) as u64)
}

fn locate(error: DecodeError, site: &'static str) -> DecodeError {
    if site.is_empty() { error } else { error.at(site) }
}

impl Head {
    #[inline]
    pub(crate) fn shape(&self, part: usize) -> &'static Shape {
        match self.parts {
            PartShapes::Each(fields) => (fields[part].shape)(),
            PartShapes::All(shape) => shape,
        }
    }

    /// The shape of every part, unless they are fields.
    pub(super) fn item_shape(&self) -> Option<&'static Shape> {
        match self.parts {
            PartShapes::Each(_) => None,
            PartShapes::All(shape) => Some(shape),
        }
    }

    /// What `parts` of the parts count against the allocation budget, without what they hold in turn.
    pub(crate) fn memory_of(&self, parts: usize) -> usize {
        self.part_memory.unwrap_or(0).saturating_mul(parts)
    }

    pub(crate) fn memory(&self) -> usize {
        self.memory_of(self.count)
    }

    /// Runs `read` at the depth of the parts, after counting `memory` against the budget.
    #[inline]
    pub(crate) fn enter<'a, T>(
        &self,
        memory: usize,
        reader: &mut BitReader<'a>,
        read: impl FnOnce(&mut BitReader<'a>) -> DecodeResult<T>,
    ) -> DecodeResult<T> {
        if self.part_memory.is_some() { reader.nested(memory, read) } else { read(reader) }
    }

    /// Names the field in an error, if the part is one of a derived type.
    #[cold]
    pub(crate) fn locate(&self, part: usize, error: DecodeError) -> DecodeError {
        match self.parts {
            PartShapes::Each(fields) => locate(error, fields[part].site),
            PartShapes::All(_) => error,
        }
    }
}
