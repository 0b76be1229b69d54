//! Messages, and how the runtime writes and reads them.

use core::mem::ManuallyDrop;

use super::{NetValue, RawBits};
use crate::error::{DecodeError, DecodeErrorKind, EncodeError};
use crate::export::Export;
use crate::ids::{Channel, Delivery, Origin};
use crate::schema::{BlobType, NetTypeId};
use crate::stream::{BitReader, BitWriter};

/// A type that can be sent as a message, or as a field of another. Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a blob",
    note = "add `#[derive(netblob::NetBlob)]` to `{Self}`"
)]
pub trait NetBlob: NetValue {
    /// Identifies the type in a protocol.
    const BLOB_ID: NetTypeId = NetTypeId::from_bits(Self::WIRE_ID);

    #[doc(hidden)]
    const BLOB_ROUTE: Route = Route::DEFAULT;

    #[doc(hidden)]
    const BLOB_TYPE: BlobType = BlobType::of::<Self>();
}

/// The keys of a blob type that the runtime acts on.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// `reliable`, `ordered` or `unreliable`.
    pub delivery: Delivery,
    /// `channel = N`.
    pub channel: Channel,
    /// `from = ..`.
    pub from: Origin,
    /// `unowned`.
    pub unowned: bool,
    /// `after_objects`.
    pub after_objects: bool,
}

impl Route {
    /// No keys.
    pub const DEFAULT: Self = Self {
        delivery: Delivery::Reliable,
        channel: Channel::DEFAULT,
        from: Origin::Server,
        unowned: false,
        after_objects: false,
    };
}

/// Writes a whole blob into an empty `writer`.
#[inline(always)]
pub fn write_blob<T: NetBlob>(blob: &T, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
    blob.write_wire(writer)?;
    writer.check_budget().map_err(|error| error.at(T::WIRE_NAME))
}

/// Reads a blob that uses exactly these bits and imports.
#[inline]
pub fn read_blob<T: NetBlob>(bytes: &[u8], bit_len: usize, imports: &[Export]) -> Result<T, DecodeError> {
    // It only borrows, and without a destructor it can live in registers.
    let mut reader = ManuallyDrop::new(BitReader::with_bit_len(bytes, bit_len));
    reader.borrow_imports(imports);
    let blob = T::read_wire(&mut reader)?;
    if reader.position() != bit_len {
        return Err(T::locate_wire_error(DecodeErrorKind::Trailing.into()));
    }
    if reader.imported_count() != imports.len() {
        return Err(T::locate_wire_error(DecodeErrorKind::ImportMismatch.into()));
    }
    Ok(blob)
}

/// Whether every `T` takes at most this many bits, has no exports, and is the same for all connections.
pub const fn is_plain_and_within<T: NetBlob>(bits: usize) -> bool {
    T::WIRE_SIZE.max <= bits as u64
}

/// Whether some float in `blob` is outside its range, or NaN.
pub fn blob_saturates<T: NetBlob>(blob: &T) -> bool {
    blob.saturates_wire()
}

/// Whether `T` is a struct whose only sent field is a [`RawBits`].
pub const fn is_raw<T: NetBlob>() -> bool {
    T::WIRE_IS_RAW
}

/// That field, if it is within its `max_len`.
pub fn as_raw<T: NetBlob>(blob: &T) -> Option<Result<&RawBits, EncodeError>> {
    Some(blob.as_raw_wire()?.map_err(|error| error.at(T::WIRE_NAME)))
}

/// The blob whose only sent field is `raw`.
pub fn from_raw<T: NetBlob>(raw: RawBits) -> Result<T, DecodeError> {
    T::from_raw_wire(raw).map_err(T::locate_wire_error)
}
