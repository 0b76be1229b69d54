//! A blob on its way out of the game, and on its way in.

use netblob_core::internal::{self, Scratch};
use netblob_core::{Channel, ConnectionId, DecodeError, Delivery, NetBlob, NetTypeId};

use super::limits::Limits;
use super::options::{SendOptions, Target};
use crate::error::Error;
use crate::packet::payload::{INLINE_BYTES, Payload};
use crate::registry::{Registry, may_send};
use crate::tick::Tick;

/// Everything about a blob being sent but its bits.
#[derive(Clone, Copy)]
pub(crate) struct Outgoing {
    pub(super) index: u32,
    pub(crate) delivery: Delivery,
    pub(crate) channel: Channel,
    pub(crate) target: Option<Target>,
    pub(crate) urgent: bool,
    pub(crate) unowned: bool,
}

impl Outgoing {
    #[inline(always)]
    pub(crate) fn new<T: NetBlob>(registry: &Registry, limits: &Limits, options: SendOptions) -> Result<Self, Error> {
        let index = registry.blob_index::<T>()?;
        let declared = &registry.blobs[index];
        if !may_send(declared, limits.from) {
            return Err(Error::WrongSender(declared.name));
        }
        Ok(Self {
            index: index as u32,
            delivery: options.delivery.unwrap_or(declared.delivery),
            channel: options.channel.unwrap_or(declared.channel),
            target: options.target,
            urgent: options.urgent,
            unowned: declared.unowned,
        })
    }

    /// Serializes a blob. The flag says whether its codec asked for the connection, so that the bits cannot be shared.
    #[inline(always)]
    pub(crate) fn encode<T: NetBlob>(
        blob: &T,
        connection: Option<ConnectionId>,
        limits: &Limits,
        scratch: &mut Scratch,
    ) -> Result<(Payload, bool), Error> {
        let (payload, personal) = match internal::as_raw(blob) {
            Some(raw) => (Payload::shared(raw?.clone(), Vec::new()), false),
            None if const { internal::is_plain_and_within::<T>(8 * INLINE_BYTES) } => {
                let mut outcome = Ok(());
                let payload = Payload::inline(|w| outcome = internal::write_blob(blob, w));
                outcome.map(|()| (payload, false))?
            }
            None => {
                scratch.encode(connection, |w| internal::write_blob(blob, w))?;
                (Payload::from_scratch(scratch), scratch.asked_connection())
            }
        };
        match payload.size() {
            size if size > limits.max_blob => Err(Error::BlobTooLarge { size, limit: limits.max_blob }),
            _ => Ok((payload, personal)),
        }
    }
}

/// Where a received blob came from, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Envelope {
    /// The client that sent it, or `None` if the server did.
    pub sender: Option<ConnectionId>,
    /// What it is attached to.
    pub target: Option<Target>,
    /// How it was delivered.
    pub delivery: Delivery,
    /// The server's tick: on the server when it arrived, and on a client when the packet that completed it was written.
    pub tick: Tick,
    /// On a client with [scenes](crate::Config::scenes): the tick that followed the blob's `send`, and so shows the
    /// objects as they were then. Otherwise it is `tick`.
    pub sent: Tick,
}

/// A received blob. Read it with [`Blob::get`], or give it to [`Handlers`](crate::Handlers).
#[derive(Clone)]
pub struct Blob {
    pub(crate) id: NetTypeId,
    pub(crate) name: &'static str,
    pub(crate) payload: Payload,
    pub(crate) envelope: Envelope,
}

impl Blob {
    /// Decodes the blob, or gives `None` if it has another type.
    ///
    /// # Errors
    /// If the bits are not exactly one valid `T`. An honest peer with the same protocol never causes this.
    #[inline]
    pub fn get<T: NetBlob>(&self) -> Result<Option<T>, BlobError> {
        if self.id == T::BLOB_ID { self.decode().map(Some) } else { Ok(None) }
    }

    #[inline]
    pub(super) fn decode<T: NetBlob>(&self) -> Result<T, BlobError> {
        let payload = &self.payload;
        if internal::is_raw::<T>() {
            return Ok(internal::from_raw(payload.to_raw())?);
        }
        Ok(internal::read_blob(payload.padded_bytes(), payload.bit_len(), payload.exports())?)
    }

    /// The blob's type, to compare with a type's `BLOB_ID`.
    pub fn kind(&self) -> NetTypeId {
        self.id
    }

    /// The name of the blob's type.
    pub fn type_name(&self) -> &'static str {
        self.name
    }

    /// Its sender, target, delivery and tick.
    pub fn envelope(&self) -> Envelope {
        self.envelope
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct(self.name).field("bits", &self.payload.bit_len()).field("envelope", &self.envelope).finish()
    }
}

/// A received blob could not be read or dispatched.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BlobError {
    /// Its bits are not a value of its type.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// No handler takes its type.
    #[error("no handler for `{0}`")]
    NoHandler(&'static str),
}

/// How far a split reliable blob has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The blob's type, to compare with a type's `BLOB_ID`.
    pub kind: NetTypeId,
    /// The bytes that have arrived; at the sender, that have been acknowledged.
    pub done: usize,
    /// The bytes in all.
    pub total: usize,
}
