//! Bit streams, quantizers and delta codes for netblob. Depend on the `netblob` crate instead.
//!
//! | Module | Job |
//! |---|---|
//! | `stream` | reads and writes bits |
//! | `quantize` | turns numbers into codes |
//! | `codec` | encodes a whole value of any supported type |
//! | `schema` | describes types: layouts, hashes, IDs and the protocol |
//! | `object` | turns an object into its untyped state, and back |
//! | `delta` | encodes one state as its differences from another |
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod codec;
mod delta;
mod error;
mod export;
mod ids;
mod object;
mod quantize;
mod schema;
mod stream;

pub use codec::{
    Codec, NetBlob, NetValue, RawBits, encode_into, from_bytes, max_bits, quantize, schema_hash, to_bytes,
};
pub use delta::DeltaCodec;
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use export::{NetName, NetRef};
pub use ids::{Audience, Channel, ConnectionId, Delivery, ObjectId};
pub use object::{Diff, Field, ItemChange, Replicated, Tracked, diff, quantize_object};
pub use schema::{
    Condition, DuplicateTypeId, FieldInfo, FieldKind, Layout, NetTypeId, Notify, Protocol, ProtocolBuilder, SchemaHash,
};
pub use stream::{BitReader, BitWriter, Checkpoint};

/// What the runtime is built on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::codec::{as_raw, blob_saturates, from_raw, is_plain_and_within, is_raw, read_blob, write_blob};
    pub use crate::delta::{Indices, Plan, extrapolate, read_update, skip_update, write_update};
    pub use crate::export::Export;
    pub use crate::ids::Origin;
    pub use crate::object::{
        Encoded, FieldMask, FieldSet, Kind, MAX_LANES, Shared, Skip, State, StateRef, apply, blend, capture, overwrite,
        read_word, restore, saturated, write_word,
    };
    pub use crate::quantize::{Number, Rotation};
    pub use crate::schema::{
        BlobType, FieldOrder, InputType, ObjectType, Place, PlanField, check_unique, field_orders, hash_words,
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
    pub use core::mem::swap;
    pub use core::option::Option::{self, None, Some};
    pub use core::primitive::{bool, f32, f64, i128, isize, str, u64, usize};
    pub use core::result::Result::{self, Err, Ok};

    pub use crate::codec::{
        AsObject, Blend, BlobField, Codec, Declares, DecodeResult, EncodeResult, Keys, Literal, MaxLen, NetBlob,
        Numeric, Params, PassedOn, Plain, RawBits, Route, Serde, Size, Structure, Unchecked, UnitQuaternion,
        UnitVector, Variant, Wire, With, check, put_tag, reach, take_tag, unknown_tag,
    };
    pub use crate::error::EncodeError;
    pub use crate::ids::{Channel, Delivery, Origin};
    pub use crate::object::{
        Capture, HiddenValue, Marks, Predicted, Replicated, Report, SaturationCheck, Source, Tracked, field_path,
        flatten, rate_problem,
    };
    pub use crate::quantize::Problem;
    pub use crate::schema::{Condition, Describe, Entry, Layout, NetTypeId, Notify, Summary, Walk, hash_name, mix};
    pub use crate::stream::{Decoder, Encoder, Failure};
}
