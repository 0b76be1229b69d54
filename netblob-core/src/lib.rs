//! Bit streams, quantizers and delta codes for netblob. Depend on the `netblob` crate instead.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod blob;
mod delta;
mod error;
mod export;
mod hash;
mod ids;
mod object;
mod protocol;
mod quantize;
mod raw_bits;
mod schema;
mod state;
mod stream;
mod types;
mod value;
mod wire;

pub use blob::NetBlob;
pub use delta::DeltaCodec;
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use export::{NetName, NetRef};
pub use ids::{Audience, Channel, ConnectionId, Delivery, NetTypeId, ObjectId, SchemaHash};
pub use object::{Diff, Field, FieldInfo, FieldKind, ItemChange, Replicated, Tracked, diff, quantize_object};
pub use protocol::{DuplicateTypeId, Protocol, ProtocolBuilder};
pub use raw_bits::RawBits;
pub use state::{Condition, Layout, Notify};
pub use stream::{BitReader, BitWriter, Checkpoint};
pub use types::Codec;
pub use value::{NetValue, encode_into, from_bytes, max_bits, quantize, schema_hash, to_bytes};

/// What the runtime is built on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::blob::{BlobType, as_raw, blob_saturates, from_raw, is_raw, read_blob, write_blob};
    pub use crate::delta::{Plan, read_update, skip_update, write_update};
    pub use crate::export::Export;
    pub use crate::hash::hash_words;
    pub use crate::ids::Origin;
    pub use crate::object::{ObjectType, apply, blend, capture, restore, saturated};
    pub use crate::protocol::check_unique;
    pub use crate::quantize::Number;
    pub use crate::quantize::Rotation;
    pub use crate::state::{
        Encoded, Kind, MASK_WORD, MAX_LANES, Place, PlanField, Shared, Skip, State, read_word, write_word,
    };
    pub use crate::stream::{Code, Scratch, bits_for, low_bits, unzigzag, zigzag};
}

/// Everything that generated code names, so that a user's own names never get in its way.
#[doc(hidden)]
pub mod __generated {
    pub use core::clone::Clone;
    pub use core::cmp::PartialEq;
    pub use core::convert::Infallible;
    pub use core::default::Default;
    pub use core::fmt;
    pub use core::option::Option::{self, None, Some};
    pub use core::primitive::{bool, f32, f64, i128, isize, str, u64};
    pub use core::result::Result::{self, Err, Ok};

    pub use crate::blob::{NetBlob, Route};
    pub use crate::error::EncodeError;
    pub use crate::hash::{hash_name, mix};
    pub use crate::ids::{Channel, Delivery, NetTypeId, Origin};
    pub use crate::object::{Marks, Replicated, Report, Tracked};
    pub use crate::quantize::Problem;
    pub use crate::raw_bits::RawBits;
    pub use crate::schema::{Describe, Summary, Walk};
    pub use crate::state::{Condition, Entry, Layout, Notify, rate_problem};
    pub use crate::stream::{Decoder, Encoder, Fault};
    pub use crate::types::{Codec, Unchecked, With};
    pub use crate::wire::{
        Audit, Blend, BlobField, Capture, Declares, Hidden, Keys, Literal, MaxLen, Numeric, Params, Plain, Put,
        Reaches, Size, Source, Take, UnitQuaternion, UnitVector, Wire, check, put_tag, take_tag, unknown_tag,
    };
}
