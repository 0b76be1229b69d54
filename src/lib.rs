#![cfg_attr(feature = "runtime", doc = include_str!("../docs/guide.md"))]
#![cfg_attr(not(feature = "runtime"), doc = "Game networking from two derives: the codec, without the runtime.")]
#![no_std]
#![forbid(unsafe_code)]

pub use netblob_core::{
    Audience, BitReader, BitWriter, Channel, Checkpoint, Codec, Condition, ConnectionId, DecodeError, DecodeErrorKind,
    Delivery, DeltaCodec, Diff, DuplicateTypeId, EncodeError, EncodeErrorKind, Field, FieldInfo, FieldKind, ItemChange,
    Layout, NetBlob, NetName, NetRef, NetTypeId, NetValue, Notify, ObjectId, Protocol, ProtocolBuilder, RawBits,
    Replicated, SchemaHash, Tracked, diff, encode_into, field, from_bytes, max_bits, protocol, quantize,
    quantize_object, schema_hash, to_bytes,
};
pub use netblob_derive::{NetBlob, Replicated};

#[doc(hidden)]
pub use netblob_core::__generated;

#[cfg(feature = "runtime")]
#[doc(inline)]
pub use netblob_predict as predict;
#[cfg(feature = "runtime")]
pub use netblob_runtime::{
    Blob, BlobError, Budget, Client, ClientEvent, Config, DespawnReason, DisconnectReason, Envelope, Error, Finding,
    FindingKind, Group, Handlers, Object, Owner, PACKET_SIZE, PacketError, PacketWriter, Progress, Relevancy,
    SendOptions, Server, ServerEvent, ServerTime, Stats, Target, TargetKey, Tick, To, UpdateRate, Viewers, Violation,
    Weight, input, load, matches, scene, sim, traffic,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/sockets.md")]
struct SocketWalkthrough;

#[cfg(doctest)]
#[doc = include_str!("../docs/overload.md")]
#[doc = include_str!("../docs/simulator.md")]
struct OverloadManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/time.md")]
struct TimeManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/matches.md")]
struct MatchesManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/prediction.md")]
struct PredictionManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/attributes.md")]
#[doc = include_str!("../docs/codec.md")]
struct CodecManual;
