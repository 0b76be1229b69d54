//! A blob type as tools and the handshake see it.

use alloc::vec::Vec;

use super::{FieldOrder, NetTypeId, SchemaHash, field_orders, mix};
use crate::codec::{BlobField, NetBlob, Route, Structure, schema_hash};
use crate::ids::{Channel, Delivery, Origin};

/// What the runtime knows of a blob type.
#[derive(Clone, Copy, Debug)]
pub struct BlobType {
    /// Its ID.
    pub id: NetTypeId,
    /// Its name in the source.
    pub name: &'static str,
    /// Computes its schema hash.
    pub schema: fn() -> SchemaHash,
    /// Lists the names of its fields, and of those nested in it.
    pub field_orders: fn() -> Vec<FieldOrder>,
    /// Its full path, which tells it from a namesake. A blob may borrow, so it has no `TypeId`.
    pub type_name: fn() -> &'static str,
    /// Its default delivery.
    pub delivery: Delivery,
    /// Its default channel.
    pub channel: Channel,
    /// Who may send it.
    pub from: Origin,
    /// Whether a client may attach it to an object that it does not own.
    pub unowned: bool,
    /// Whether the server holds it back until the objects that it names have arrived.
    pub after_objects: bool,
    /// Its fields, if it is a struct.
    pub fields: &'static [BlobField],
    /// Whether its bits are those of its one field, without their length.
    pub is_raw: bool,
}

impl BlobType {
    /// The entry of `T`.
    pub const fn of<T: NetBlob>() -> Self {
        let Route { delivery, channel, from, unowned, after_objects } = T::BLOB_ROUTE;
        Self {
            id: T::BLOB_ID,
            name: T::WIRE_NAME,
            schema: blob_schema::<T>,
            field_orders: || field_orders(T::describe_wire),
            type_name: core::any::type_name::<T>,
            delivery,
            channel,
            from,
            unowned,
            after_objects,
            fields: match T::WIRE_STRUCTURE {
                Structure::Fields(fields) => fields,
                _ => &[],
            },
            is_raw: T::WIRE_IS_RAW,
        }
    }
}

/// A raw blob has no length in its bits, so it differs from a `Box` of the same.
fn blob_schema<T: NetBlob>() -> SchemaHash {
    let raw: &[u64] = if T::WIRE_IS_RAW { &[1] } else { &[] };
    SchemaHash::from_bits(mix(schema_hash::<T>().to_bits(), raw))
}
