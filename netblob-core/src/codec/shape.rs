//! The structure of an encoding, as constants, so that code which does not know a type can find the parts of its bits.

use super::{BlobField, Length, Size, Wire};
use crate::object::{Kind, Skip};
use crate::quantize::Number;
use crate::schema::{Describe, FieldOrder, Summary, Walk};

/// One type in one encoding.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The name of a derived type; empty for any other.
    pub(crate) name: &'static str,
    pub(crate) size: Size,
    pub(crate) structure: Structure,
    pub(crate) skip: Skip,
    pub(crate) describe: Describe,
}

/// A function rather than a reference, so that a type can contain itself.
pub(crate) type ShapeRef = fn() -> &'static Shape;

pub(crate) fn shape_of<K, L, T: Wire<K, L>>() -> &'static Shape {
    const {
        &Shape {
            name: T::WIRE_NAME,
            size: T::WIRE_SIZE,
            structure: T::WIRE_STRUCTURE,
            skip: T::skip_wire,
            describe: T::describe_wire,
        }
    }
}

/// What an encoding is made of. It must account for every bit, and every check, of the type's own codec.
#[derive(Clone, Copy, Debug)]
pub enum Structure {
    /// Only the type's own codec can read it.
    Opaque,
    /// A length, and that many bytes of UTF-8.
    Text(Length),
    /// What [`Number::write`] writes.
    Numbers {
        /// How many.
        lanes: usize,
        /// What each means.
        number: Number,
    },
    /// The fields of a struct or a tuple.
    Fields(&'static [BlobField]),
    /// A tag, then the fields of one variant.
    Variants(&'static [Variant]),
    /// A value one level deeper.
    Pointer {
        /// The value.
        target: ShapeRef,
        /// What it counts against the allocation budget.
        memory: usize,
    },
    /// A fixed number of items.
    Array {
        /// How many.
        len: usize,
        /// Each item.
        item: ShapeRef,
    },
    /// A length, then that many items.
    List {
        /// The code and the limit of the length.
        length: Length,
        /// Each item.
        item: ShapeRef,
        /// What each counts against the allocation budget. If that is 0, the list is not a level of nesting either.
        item_memory: usize,
        /// Whether it is a map or a set, whose items are each a key and a value.
        is_keyed: bool,
    },
}

/// One variant of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// `Type::Variant`; empty unless the enum is derived.
    pub site: &'static str,
    /// Its discriminant, if that is written out.
    pub discriminant: Option<i128>,
    /// Its sent fields.
    pub fields: &'static [BlobField],
}

impl Variant {
    /// A variant of one of the standard library's enums.
    pub(crate) const fn unnamed(fields: &'static [BlobField]) -> Self {
        Self { site: "", discriminant: None, fields }
    }
}

impl Structure {
    /// The structure of a number or a vector of them, or else none.
    pub(super) const fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Numbers { lanes, number } => Self::Numbers { lanes, number },
            _ => Self::Opaque,
        }
    }

    /// The bounds of a struct or an enum.
    pub(super) const fn size(self) -> Size {
        match self {
            Self::Fields(fields) => size_of_fields(fields),
            Self::Variants(variants @ [first, ..]) => {
                let (mut any, mut rest) = (size_of_fields(first.fields), variants);
                while let [variant, others @ ..] = rest {
                    (any, rest) = (any.or(size_of_fields(variant.fields)), others);
                }
                Size::tag(variants.len()).then(any)
            }
            Self::Variants([]) => Size::exactly(0),
            _ => Size::UNKNOWN,
        }
    }

    /// Summarizes a struct, a tuple or an enum.
    pub(super) fn describe(self, walk: &mut Walk) -> Summary {
        let parts = |fields: &'static [BlobField]| fields.iter().map(|field| (field.shape)().describe);
        match self {
            Self::Fields(fields) => walk.fields(parts(fields)),
            Self::Variants(variants) => {
                walk.variants(variants.iter().map(|variant| (variant.discriminant, parts(variant.fields))))
            }
            _ => unreachable!("any other type has a `describe_wire` of its own"),
        }
    }

    /// Summarizes the derived type `name`, and records the order of its names.
    pub(super) fn describe_derived(self, name: &'static str, walk: &mut Walk) -> Summary {
        let order = |site: &str, fields: &[BlobField]| FieldOrder {
            site: site.into(),
            names: fields.iter().map(BlobField::name).collect(),
        };
        match (self, walk.field_orders()) {
            (Self::Fields(fields), Some(orders)) => orders.push(order(name, fields)),
            (Self::Variants(variants), Some(orders)) => {
                let names = variants.iter().map(|variant| &variant.site[name.len() + "::".len()..]);
                orders.push(FieldOrder { site: name.into(), names: names.collect() });
                let with_fields = variants.iter().filter(|variant| !variant.fields.is_empty());
                orders.extend(with_fields.map(|variant| order(variant.site, variant.fields)));
            }
            _ => {}
        }
        self.describe(walk)
    }
}

const fn size_of_fields(mut fields: &[BlobField]) -> Size {
    let mut sum = Size::exactly(0);
    while let [field, rest @ ..] = fields {
        (sum, fields) = (sum.then(field.size), rest);
    }
    sum
}
