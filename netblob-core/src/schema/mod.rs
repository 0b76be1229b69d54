//! What describes a type without a value of it: layouts, hashes, IDs and the protocol.

mod blob_type;
mod field_list;
mod field_order;
mod hash;
mod ids;
mod input_type;
mod layout;
mod object_type;
mod protocol;
mod summary;

pub use blob_type::BlobType;
pub(crate) use field_list::FieldList;
pub use field_list::{Place, PlanField};
pub use field_order::{FieldOrder, field_orders};
pub use hash::{hash_name, hash_words, mix};
pub use ids::{NetTypeId, SchemaHash};
pub use input_type::InputType;
pub use layout::{Condition, Entry, Layout, Notify};
pub use object_type::{FieldInfo, FieldKind, ObjectType};
pub use protocol::{DuplicateTypeId, Protocol, ProtocolBuilder, check_unique};
pub use summary::{Describe, Summary, Walk};
