//! Bit streams, quantizers and delta codes for netblob. Depend on the `netblob` crate instead.
#![no_std]
#![forbid(unsafe_code)]
#![allow(dead_code, reason = "the encodings that use the rest come next")]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod delta;
mod error;
mod export;
mod hash;
mod ids;
mod object;
mod quantize;
mod raw_bits;
mod schema;
mod stream;

pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
pub use export::{NetName, NetRef};
pub use ids::{Audience, Channel, ConnectionId, Delivery, NetTypeId, ObjectId, Origin, SchemaHash};
pub use object::{Condition, Layout, Notify};
pub use raw_bits::RawBits;
pub use stream::{BitReader, BitWriter, Mark};

/// What the runtime and the generated code are built on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::delta::{read_update, skip_update, write_update};
    pub use crate::export::Export;
    pub use crate::hash::{hash_name, hash_words, mix};
    pub use crate::object::{
        Encoded, Entry, Kind, MAX_LANES, Number, Place, Plan, PlanField, Shared, Skip, State,
        read_word, write_word,
    };
    pub use crate::quantize::Rotation;
    pub use crate::schema::{Describe, Summary, Walk};
    pub use crate::stream::{Decoder, Encoder, Scratch, bits_for, low_bits, unzigzag, zigzag};
}
