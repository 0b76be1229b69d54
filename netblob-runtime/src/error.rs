//! What can go wrong: the caller's mistakes, a peer's faults, and the reasons why a connection ends.

use netblob_core::{ConnectionId, DecodeError, EncodeError, ObjectId};

use crate::tick::Tick;

/// A call could not be carried out. It changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is outside its declaration.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A hand-written codec refused bits that it had accepted before.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// The type is not in the protocol, or another type with the same ID and another encoding is.
    #[error("`{0}` is not in the protocol: add it to `protocol!`")]
    Unregistered(&'static str),
    /// The object was despawned, or this client does not hold it.
    #[error("{0} does not exist here")]
    NoSuchObject(ObjectId),
    /// The object has another type.
    #[error("{object} is not a `{expected}`")]
    #[non_exhaustive]
    WrongType {
        /// The object.
        object: ObjectId,
        /// The type that the caller named.
        expected: &'static str,
    },
    /// The connection has ended.
    #[error("{0} has ended")]
    NoSuchConnection(ConnectionId),
    /// The client's connection has ended.
    #[error("the client is disconnected")]
    Disconnected,
    /// A subobject has no owner, relevancy or schedule of its own.
    #[error("{0} is a subobject: set this on its root")]
    Subobject(ObjectId),
    /// The object would own itself.
    #[error("{0} would own itself")]
    OwnerCycle(ObjectId),
    /// The server holds [`Config::max_objects`](crate::Config::max_objects) objects.
    #[error("the server already holds its limit of {0} objects")]
    TooManyObjects(usize),
    /// A position is NaN or infinite, or a priority is not a positive number.
    #[error("{0}")]
    InvalidNumber(&'static str),
    /// The blob is over the limit for its sender.
    #[error("a blob of {size} bytes is over the limit of {limit}")]
    #[non_exhaustive]
    BlobTooLarge {
        /// The blob's size in bytes.
        size: usize,
        /// The limit in bytes.
        limit: usize,
    },
    /// The connection's queue has no room for the blob. Try again when some of it has been acknowledged.
    #[error("the queue has room for {room} bytes, and the blob has {size}")]
    #[non_exhaustive]
    QueueFull {
        /// The blob's size in bytes.
        size: usize,
        /// The largest blob that would fit.
        room: usize,
    },
    /// The type's `from` does not include this side.
    #[error("this side may not send `{0}`: give the type `#[net(from = both)]`, or name this side in `from`")]
    WrongSender(&'static str),
    /// The client does not own the object, and the type is not `unowned`.
    #[error("this client does not own {0}, and the blob is not `#[net(unowned)]`")]
    NotOwner(ObjectId),
    /// The one recipient of an attachment may not see its object.
    #[error("the recipient does not see {0}")]
    NotRelevant(ObjectId),
    /// [`To::Relevant`](crate::To::Relevant) and its like speak of an object, and the blob has none.
    #[error("these recipients need an object: use `send_on`")]
    NoTarget,
    /// The type is not among the protocol's `inputs`.
    #[error("`{0}` is not an input: add it to the `inputs` of `protocol!`")]
    NotAnInput(&'static str),
    /// The input type can take more than 128 bytes.
    #[error("an input has at most 128 bytes, and `{0}` can take more: give its strings and collections a `max_len`")]
    InputTooLarge(&'static str),
    /// Input goes by ticks of a fixed length, and the server has none.
    #[error("input needs a server with `Config::tick_length`")]
    NoTickLength,
    /// The pawn's input for the coming tick has been taken.
    #[error("the input of {0} for this tick has been taken: call `Server::tick` before the next")]
    InputTaken(ObjectId),
    /// A client steers only what it owns.
    #[error("this client does not own {0}, so it cannot steer it")]
    NotOwnPawn(ObjectId),
    /// [`Client::poll_tick`](crate::Client::poll_tick) has not given a tick yet.
    #[error("there is no tick to take an input for: call `poll_tick` first")]
    NoPredictedTick,
    /// The spawn key is of this tick, which is over 250 ms old or has not come.
    #[error("a spawn key of tick {0} is out of date: use the key of the tick in which the object is spawned")]
    StaleSpawnKey(Tick),
}

/// A packet was refused whole. Only [`PacketError::Violation`] ends the connection.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// The packet is cut short, or holds a value outside its declaration.
    #[error("malformed packet: {0}")]
    Decode(#[from] DecodeError),
    /// The packet's structure is wrong in the way that the text says.
    #[error("malformed packet: {0}")]
    Malformed(&'static str),
    /// The packet is well formed, but no honest peer would send it.
    #[error(transparent)]
    Violation(#[from] Violation),
    /// Since the last tick the client has sent more than
    /// [`Config::max_packets_per_tick`](crate::Config::max_packets_per_tick), or more blobs than the inbound limit.
    #[error("too many packets or blobs in one tick")]
    TooManyPackets,
    /// The connection has ended.
    #[error("{0} has ended")]
    NoSuchConnection(ConnectionId),
}

/// A rule of the protocol that a peer broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// It acknowledged a packet that was never sent.
    #[error("the peer acknowledged a packet that was never sent")]
    AckedUnsent,
    /// It sent a type whose `from` does not include it.
    #[error("the peer may not send `{0}`")]
    ForbiddenType(&'static str),
    /// It began a blob over the limit.
    #[error("the peer sent a blob over the limit")]
    BlobTooLarge,
    /// It sent more reliable bytes than it had been granted.
    #[error("the peer sent more than it was granted")]
    CreditExceeded,
    /// Its reliable blobs skip past the window, or their parts do not fit together.
    #[error("the peer's reliable sequence is broken")]
    BrokenSequence,
    /// Its object updates contradict each other.
    #[error("the server's object updates contradict each other")]
    BrokenObject,
}

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// This side's game ended it.
    #[error("closed by this side")]
    Closed,
    /// The peer's game ended it.
    #[error("closed by the peer")]
    ClosedByPeer,
    /// The transport failed, or its server turned this client away. The transport knows why.
    #[error("the transport failed")]
    Transport,
    /// Nothing arrived for [`Config::timeout`](crate::Config::timeout).
    #[error("the peer fell silent")]
    TimedOut,
    /// Packets arrived, but none of ours was acknowledged for [`Config::timeout`](crate::Config::timeout).
    #[error("the peer acknowledges nothing")]
    Unacknowledged,
    /// The peer speaks another version of the wire format.
    #[error("the peer speaks wire format {theirs}, and this side {ours}")]
    #[non_exhaustive]
    VersionMismatch {
        /// This side's version.
        ours: u8,
        /// The peer's version.
        theirs: u8,
    },
    /// The two protocols differ.
    #[error("the protocols differ in {types:?}")]
    #[non_exhaustive]
    SchemaMismatch {
        /// The types that only one side has, or that the two sides encode differently.
        types: Vec<String>,
    },
    /// The two sides disagree on `max_server_blob` or `max_client_blob`.
    #[error("the two sides have different blob limits in their `Config`")]
    LimitMismatch,
    /// The peer broke a rule.
    #[error(transparent)]
    Violation(Violation),
    /// The server's updates of a field keep being refused. Its hand-written codec does not read what it writes.
    #[error("`{field}` cannot be read from the server's updates ({cause}): check its codec")]
    #[non_exhaustive]
    Undecodable {
        /// The field, as `Type.field`.
        field: &'static str,
        /// Why the last of them was refused.
        cause: String,
    },
    /// The peer says that this side broke a rule.
    #[error("the peer says that this side broke the protocol")]
    Rejected,
    /// The connection fell so far behind that its queue had no room for a reliable broadcast, or for its snapshots.
    #[error("the connection fell too far behind")]
    QueueOverflow,
    /// An object and its subobjects need more than [`Config::max_server_blob`](crate::Config::max_server_blob).
    #[error("an object is larger than the largest blob")]
    ObjectTooLarge,
    /// The client would hold more than [`Config::max_objects`](crate::Config::max_objects) allows.
    #[error("the client holds too many objects")]
    TooManyObjects,
    /// The client's game left more than [`Config::max_events`](crate::Config::max_events) unpolled.
    #[error("the client's events are not being polled")]
    EventsNotPolled,
    /// One end read packets for [`Config::timeout`](crate::Config::timeout) without a single call of `tick`.
    #[error("the server or the client never calls `tick`, so it sends nothing")]
    NotTicked,
    /// The server's game [kicked](crate::Server::kick) the client, or turned it away.
    #[error("kicked: {reason:?}")]
    #[non_exhaustive]
    Kicked {
        /// The game's words.
        reason: String,
    },
    /// The connection was held for longer than [`Config::hold_limit`](crate::Config::hold_limit).
    #[error("the client was not admitted, or not ready, in time")]
    HeldTooLong,
}
