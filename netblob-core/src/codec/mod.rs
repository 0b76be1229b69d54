//! Values to bits and back: the trait behind every field, and in `types` its impls.

mod blend;
mod blob;
mod blob_field;
mod keys;
mod length;
mod raw_bits;
mod run;
mod shape;
mod size;
mod tag;
mod types;
mod value;

use alloc::vec::Vec;

pub use blend::Blend;
pub(crate) use blend::{blend_angle, blend_rotation, blend_unit, lerp};
pub use blob::{NetBlob, Route, as_raw, blob_saturates, from_raw, is_plain_and_within, is_raw, read_blob, write_blob};
pub use blob_field::BlobField;
pub use keys::{
    AsObject, Declares, Keys, Literal, MaxLen, Numeric, Params, PassedOn, Plain, UnitQuaternion, UnitVector, check,
};
pub(crate) use keys::{first_problem, or_fallback, problem_of};
pub(crate) use length::Length;
pub use raw_bits::RawBits;
pub(crate) use run::{encode_alike, encode_item, opaque_from_word, opaque_to_word, round_by_copy, try_array};
use run::{explain, is_large, read_elements, read_out_of_line, read_staged, write_element, write_out_of_line};
pub(crate) use shape::{Shape, ShapeRef, shape_of};
pub use shape::{Structure, Variant};
pub use size::Size;
pub use tag::{put_tag, take_tag, unknown_tag};
pub use types::{Codec, Serde, Unchecked, With, reach};
pub use value::{NetValue, encode_into, from_bytes, max_bits, quantize, schema_hash, to_bytes};

use crate::error::{DecodeError, DecodeErrorKind, EncodeError};
use crate::object::{Capture, Encoded, HiddenValue, Items, Kind, Source};
use crate::quantize::Problem;
use crate::schema::{Entry, Notify, Summary, Walk};
use crate::stream::{BitReader, BitWriter, CHUNK, Decoder, Encoder, Failure, Scratch, Unexplained};

/// The outcome of encoding.
pub type EncodeResult = Result<(), EncodeError>;

/// The outcome of decoding.
pub type DecodeResult<T> = Result<T, DecodeError>;

/// A type that can be sent in the encoding `K`, with its outermost collection limited by `L`.
///
/// Generated code names no other trait for a field, so a type without a codec gives one error.
/// The names are long because they are in scope wherever a user's generic code has the bound.
#[diagnostic::on_unimplemented(
    message = "netblob cannot send `{Self}` as this field declares it",
    label = "no codec for this type and its `#[net]` keys",
    note = "derive `NetBlob` for a type of your own; give any other `#[net(serde)]`, `#[net(with = MyCodec)]` or `#[net(skip)]`",
    note = "some types mean nothing on another machine: for an `Instant` send a `Duration`, for a path or an `OsString` a `String`, for a `Weak` or a pointer a `NetRef`, and for a reference a `Cow`",
    note = "`bits`, `range`, `step`, `varint` and `angle` need numbers, `rotation` four floats, `normal` three, and `max_len` a string or collection",
    note = "`serde` needs `Serialize` and `DeserializeOwned`, and `with` a `Codec` for this type or for what it contains"
)]
pub trait Wire<K = Plain, L = Plain>: Sized {
    /// What the type adds to the ID of a generic type that takes it as an argument.
    const WIRE_ID: u64;

    /// The name of a derived type, for errors; empty for any other.
    const WIRE_NAME: &'static str = "";

    /// Bounds on the length of the encoding. The default is for structs, tuples and enums, which give their
    /// [`WIRE_STRUCTURE`](Self::WIRE_STRUCTURE).
    const WIRE_SIZE: Size = Self::WIRE_STRUCTURE.size();

    /// Why the keys do not suit the type, if they do not.
    const WIRE_PROBLEM: Option<Problem> = None;

    /// How a field of this type is held in a state.
    const WIRE_KIND: Kind = Self::WIRE_OPAQUE;

    /// The kind that holds the whole encoding, without looking inside it.
    const WIRE_OPAQUE: Kind =
        if Self::WIRE_SIZE.max <= CHUNK as u64 { Kind::Word(Self::skip_wire) } else { Kind::Value(Self::skip_wire) };

    /// Whether the value is one `RawBits` and nothing else.
    const WIRE_IS_RAW: bool = false;

    /// Whether the items of an array of this type share one width, as floats with only a `step` do.
    const WIRE_SHARES_WIDTH: bool = false;

    /// The parts of the encoding.
    const WIRE_STRUCTURE: Structure = Structure::of_kind(Self::WIRE_KIND);

    /// The entry for a field of this type in an object's layout.
    const WIRE_ENTRY: Entry = Entry::field(Self::WIRE_KIND, shape_of::<K, L, Self>);

    /// The entry for a field of this type in a [`Structure`].
    const WIRE_FIELD: BlobField = BlobField::of::<K, L, Self>();

    /// Encodes the value.
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult;

    /// Decodes and validates a value.
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E>;

    /// Summarizes the encoding. The default is for structs, tuples and enums.
    fn describe_wire(walk: &mut Walk) -> Summary {
        if Self::WIRE_NAME.is_empty() {
            return Self::WIRE_STRUCTURE.describe(walk);
        }
        walk.derived(core::any::type_name::<Self>(), |walk| {
            Self::WIRE_STRUCTURE.describe_derived(Self::WIRE_NAME, walk)
        })
    }

    /// Exchanges what is sent of two values. Where both have the same part, its `skip` fields and its memory stay.
    #[inline]
    fn swap_wire(&mut self, other: &mut Self) {
        core::mem::swap(self, other);
    }

    /// Replaces each quantized float by what a receiver would get.
    #[inline]
    fn round_wire(&mut self) {}

    /// Whether some float is outside its range, or NaN.
    #[inline]
    fn saturates_wire(&self) -> bool {
        false
    }

    /// The raw bits that the value is, if they are within their limit.
    fn as_raw_wire(&self) -> Option<Result<&RawBits, EncodeError>> {
        None
    }

    /// The value that is these raw bits.
    fn from_raw_wire(_raw: RawBits) -> DecodeResult<Self> {
        Err(DecodeErrorKind::OutOfRange.into())
    }

    /// Encodes an array. Numbers may share a width, and bytes are copied at once.
    #[inline(always)]
    fn put_wire_array<const N: usize>(items: &[Self; N], encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        for item in items {
            item.put_wire(encoder)?;
        }
        Ok(())
    }

    /// Decodes an array.
    #[inline(always)]
    fn take_wire_array<E: Failure, const N: usize>(decoder: &mut Decoder<'_, '_, E>) -> Result<[Self; N], E> {
        try_array(|_| Self::take_wire(decoder))
    }

    /// Encodes the elements of a list.
    #[inline]
    fn put_wire_slice(items: &[Self], writer: &mut BitWriter<'_>) -> EncodeResult {
        for item in items {
            write_element::<K, L, Self>(item, writer)?;
        }
        Ok(())
    }

    /// Decodes `len` elements of a list, whose memory is already charged to the budget.
    #[inline]
    fn take_wire_vec(len: usize, reader: &mut BitReader<'_>) -> DecodeResult<Vec<Self>> {
        read_elements::<K, L, Self>(len, reader)
    }

    /// Fills the words that [`WIRE_KIND`](Self::WIRE_KIND) takes.
    #[inline(always)]
    fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
        opaque_to_word::<K, L, Self>(self, words)
    }

    /// Fills the words of an array of numbers. Floats are quantized together.
    #[inline(always)]
    fn array_to_wire_words<const N: usize>(items: &[Self; N], words: &mut [u64]) -> EncodeResult {
        let lanes = const { Self::WIRE_KIND.words() };
        for (index, item) in items.iter().enumerate() {
            item.to_wire_words(&mut words[index * lanes..][..lanes])?;
        }
        Ok(())
    }

    /// The value of those words.
    #[inline(always)]
    fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
        opaque_from_word::<K, L, Self>(words)
    }

    /// Updates the items by which `DeltaCodec` holds a kind that takes no words. Equal items are left alone.
    fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
        encode_item::<K, L, Self>(self, scratch)?;
        if !matches!(items.as_slice(), [item] if item.compare(scratch).is_eq()) {
            *items = [Encoded::from_scratch(scratch)].into_iter().collect();
        }
        Ok(())
    }

    /// The value of those items.
    fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
        Self::read_wire(&mut items.first().unwrap_or(&Encoded::EMPTY).reader())
    }

    /// Encodes the value through a stage of its own.
    #[inline(always)]
    fn write_wire(&self, writer: &mut BitWriter<'_>) -> EncodeResult {
        let mut encoder = Encoder::new(writer);
        self.put_wire(&mut encoder)?;
        encoder.writer();
        Ok(())
    }

    /// Decodes a value through a stage of its own.
    ///
    /// One of known size is a function of its bits alone, so it is first tried without the means to explain a
    /// failure, which is much faster.
    #[inline(always)]
    fn read_wire(reader: &mut BitReader<'_>) -> DecodeResult<Self> {
        if const { Self::WIRE_SIZE.max == u64::MAX } {
            return read_staged::<K, L, Self, DecodeError>(reader);
        }
        let start = reader.position;
        match read_staged::<K, L, Self, Unexplained>(reader) {
            Ok(value) => Ok(value),
            Err(Unexplained) => Err(explain::<K, L, Self>(reader.input(), start)),
        }
    }

    /// Names this type in an error that belongs to none of its fields.
    #[cold]
    fn locate_wire_error(error: DecodeError) -> DecodeError {
        if Self::WIRE_NAME.is_empty() { error } else { error.at(Self::WIRE_NAME) }
    }

    /// Validates a value, and moves past it.
    fn skip_wire(reader: &mut BitReader<'_>) -> DecodeResult<()> {
        Self::read_wire(reader).map(drop)
    }

    /// Encodes a field of a derived type.
    #[inline(always)]
    fn put_wire_field(&self, encoder: &mut Encoder<'_, '_>, site: &'static str) -> EncodeResult {
        const { check(Self::WIRE_PROBLEM) };
        let result = if const { is_large::<K, L, Self>() } {
            write_out_of_line::<K, L, Self>(self, encoder.writer())
        } else if const { Self::WIRE_SIZE.is_fixed() } {
            self.put_wire(encoder)
        } else {
            encoder.bounded(
                Self::WIRE_SIZE.max,
                #[inline(always)]
                |encoder| self.put_wire(encoder),
            )
        };
        result.map_err(|error| error.at(site))
    }

    /// Decodes a field of a derived type.
    #[inline(always)]
    fn take_wire_field<E: Failure>(decoder: &mut Decoder<'_, '_, E>, site: &'static str) -> Result<Self, E> {
        const { check(Self::WIRE_PROBLEM) };
        let result = if const { is_large::<K, L, Self>() } {
            read_out_of_line::<K, L, Self, E>(decoder.reader())
        } else if const { Self::WIRE_SIZE.is_fixed() } {
            Self::take_wire(decoder)
        } else {
            decoder.bounded(
                Self::WIRE_SIZE.max,
                #[inline(always)]
                |decoder| Self::take_wire(decoder),
            )
        };
        result.map_err(|error| error.at(site))
    }

    /// Quantizes a field of an object into its state.
    #[inline(always)]
    fn capture_wire_field(&self, capture: &mut Capture<'_>, site: &'static str) -> EncodeResult {
        capture.field::<K, L, Self>(self).map_err(|error| error.at(site))
    }

    /// A field of an object, from its state.
    #[inline(always)]
    fn restore_wire_field(
        source: &mut Source<'_>,
        site: &'static str,
        hidden: HiddenValue<Self>,
    ) -> DecodeResult<Self> {
        source.restore::<K, L, Self>(hidden).map_err(|error| error.at(site))
    }

    /// Writes a field of an object if it arrived, and gives the old value if that is to be reported.
    #[inline(always)]
    fn apply_wire_field(
        &mut self,
        source: &mut Source<'_>,
        site: &'static str,
        hidden: HiddenValue<Self>,
        notify: Notify,
    ) -> DecodeResult<Option<Self>> {
        source.apply::<K, L, Self>(self, hidden, notify).map_err(|error| error.at(site))
    }
}
