//! An object type as tools and the handshake see it.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use super::{Condition, FieldList, FieldOrder, Layout, NetTypeId, Notify, PlanField, SchemaHash, hash_name, mix};
use crate::object::{Kind, Replicated};
use crate::quantize::Number;

/// What the runtime knows of an object type.
#[derive(Clone, Copy, Debug)]
pub struct ObjectType {
    /// Its ID.
    pub id: NetTypeId,
    /// Its name in the source.
    pub name: &'static str,
    /// Computes its schema hash.
    pub schema: fn() -> SchemaHash,
    /// Lists the names of its fields, and of those nested in it.
    pub field_orders: fn() -> Vec<FieldOrder>,
    /// Tells it from a namesake.
    pub type_id: fn() -> TypeId,
    /// Its fields.
    pub layout: &'static Layout,
}

impl ObjectType {
    /// The entry of `T`.
    pub const fn of<T: Replicated>() -> Self {
        Self {
            id: T::OBJECT_ID,
            name: T::LAYOUT.name(),
            schema: || T::LAYOUT.schema_hash(),
            field_orders: || T::LAYOUT.field_orders(),
            type_id: TypeId::of::<T>,
            layout: T::LAYOUT,
        }
    }
}

/// How a field of an object is compared and sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// Integers or bools, or the two codes of a `normal`.
    Integer,
    /// Floats that are sent with all their bits.
    ExactFloat,
    /// Floats with a `range`, a `step` or an `angle`.
    QuantizedFloat,
    /// A `rotation`.
    Rotation,
    /// Any other single value, which is sent whole when it changes.
    Value,
    /// A sequence, of which the changed elements are sent.
    List,
    /// A map or set, of which the changed entries are sent.
    Map,
}

/// One row of a [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its position among the fields that are sent.
    pub handle: usize,
    /// Its name, dotted if it is in a flattened struct.
    pub name: String,
    /// How it is compared and sent.
    pub kind: FieldKind,
    /// The most bits of its whole value, if there is a bound.
    pub max_bits: Option<u64>,
    /// Who gets it.
    pub condition: Condition,
    /// When it is reported.
    pub notify: Notify,
    /// Whether clients blend it between ticks.
    pub interpolate: bool,
}

impl Layout {
    /// The fields that are sent, in the order of their handles.
    pub fn fields(&'static self) -> impl Iterator<Item = FieldInfo> {
        FieldList::new(self).fields.into_iter().enumerate().map(|(handle, field)| FieldInfo {
            handle,
            kind: field_kind(field.kind),
            name: field.name,
            max_bits: field.max_bits,
            condition: field.condition,
            notify: field.notify,
            interpolate: field.interpolate,
        })
    }

    /// The digest of every field's encoding, condition and rate.
    pub fn schema_hash(&'static self) -> SchemaHash {
        SchemaHash::from_bits(FieldList::new(self).fields.iter().fold(hash_name("object"), mix_field))
    }
}

fn field_kind(kind: Kind) -> FieldKind {
    match kind {
        Kind::Numbers { number: Number::Integer { .. } | Number::Varint { .. }, .. } => FieldKind::Integer,
        Kind::Numbers { number: Number::Float { .. }, .. } => FieldKind::ExactFloat,
        Kind::Numbers { .. } => FieldKind::QuantizedFloat,
        Kind::Rotation(_) => FieldKind::Rotation,
        Kind::Word(_) | Kind::Value(_) => FieldKind::Value,
        Kind::List { .. } => FieldKind::List,
        Kind::Map { .. } => FieldKind::Map,
    }
}

fn mix_field(hash: u64, field: &PlanField) -> u64 {
    let kind = match field.kind {
        Kind::Numbers { .. } => 0,
        Kind::Rotation(_) => 1,
        Kind::Word(_) => 2,
        Kind::Value(_) => 3,
        Kind::List { .. } => 4,
        Kind::Map { .. } => 5,
    };
    let condition = match field.condition {
        Condition::Always => 0,
        Condition::OwnerOnly => 1,
        Condition::SkipOwner => 2,
        Condition::InitialOnly => 3,
        Condition::InitialOrOwner => 4,
        Condition::Audience(audience) => 8 + u64::from(audience.get()),
    };
    let rate = field.rate.map_or(0, |handle| handle as u64 + 1);
    mix(hash, &[field.hash, kind, condition, rate])
}
