//! The codec of a field with `serde`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Serde;
use super::deserializer::Limited;
use super::limits::{Exceeded, Limits};
use super::serializer::Bounded;
use crate::codec::types::text::unit;
use crate::codec::{EncodeResult, Length, Params, Size, Wire};
use crate::error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind};
use crate::quantize::Problem;
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{Decoder, Encoder, Failure, allocation_budget};

const NOT_WRITTEN: &str = "postcard cannot write this value: its `Serialize` failed, or it has `#[serde(flatten)]`";
const NOT_READ_BACK: &str = "postcard cannot read this type back: it needs a format that describes itself, as an \
                             untagged or internally tagged enum and `skip_serializing_if` do";
const NOT_A_VALUE: &str = "the bytes are not a value of this serde type";

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned, L: Params> Wire<Serde, L> for T {
    const WIRE_ID: u64 = hash_name("serde");
    const WIRE_SIZE: Size = Length::of::<L>().size();
    const WIRE_PROBLEM: Option<Problem> = Length::of::<L>().problem;

    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        let writer = encoder.writer();
        let limits = Limits::new(writer.levels_left(), 0);
        let bytes = postcard::to_allocvec(&Bounded::new(self, &limits))
            .map_err(|_| encode_error(limits.exceeded(), NOT_WRITTEN))?;
        Length::of::<L>().write(bytes.len(), writer)?;
        // Only reading it back shows whether the receiver can, and what that will allocate.
        let (_, memory) =
            read::<T>(&bytes, writer.levels_left()).map_err(|cause| encode_error(cause, NOT_READ_BACK))?;
        writer.charge(memory);
        writer.write_bytes(&bytes);
        Ok(())
    }

    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let reader = decoder.reader();
        let len = Length::of::<L>().read(8, reader)?;
        let (value, memory) = read(&reader.read_to_vec(len * 8)?, reader.levels_left()).map_err(decode_error)?;
        reader.charge(memory)?;
        Ok(value)
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        Length::of::<L>().describe("serde", unit(8))
    }
}

/// The value that takes all of `bytes`, and its memory; or else the limit that it exceeds, if that is why there is none.
fn read<T: DeserializeOwned>(bytes: &[u8], levels: u32) -> Result<(T, usize), Option<Exceeded>> {
    let limits = Limits::new(levels, allocation_budget(bytes.len().saturating_mul(8)));
    let mut postcard = postcard::Deserializer::from_bytes(bytes);
    let value = T::deserialize(Limited::new(&mut postcard, &limits, size_of::<T>()));
    // A `Deserialize` may ignore an error, so the limits are asked even after a success.
    match (value, postcard.finalize(), limits.exceeded()) {
        (Ok(value), Ok([]), None) => Ok((value, limits.charged())),
        (.., exceeded) => Err(exceeded),
    }
}

fn encode_error(cause: Option<Exceeded>, otherwise: &'static str) -> EncodeError {
    match cause {
        Some(Exceeded::Depth) => EncodeErrorKind::TooDeep.into(),
        Some(Exceeded::Memory) => EncodeErrorKind::OverBudget.into(),
        None => EncodeError::custom(otherwise),
    }
}

fn decode_error(cause: Option<Exceeded>) -> DecodeError {
    match cause {
        Some(Exceeded::Depth) => DecodeErrorKind::TooDeep.into(),
        Some(Exceeded::Memory) => DecodeErrorKind::OverBudget.into(),
        None => DecodeError::custom(NOT_A_VALUE),
    }
}
