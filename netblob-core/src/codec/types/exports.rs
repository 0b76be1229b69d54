//! References and names: beside the bits under a runtime, and in them without one.

use super::length::Length;
use super::text::{read_text, write_text};
use crate::codec::{DecodeResult, EncodeResult, Size, Wire};
use crate::error::DecodeErrorKind;
use crate::export::{Export, NetName, NetRef};
use crate::ids::ObjectId;
use crate::schema::{Summary, Walk, hash_name};
use crate::stream::{BitReader, Decoder, Encoder, Failure, varint_bits};

const NAME_LENGTH: Length = Length::fixed(NetName::MAX_LEN);

fn export(tag: &str, inline_bits: u64) -> Summary {
    Summary { has_exports: true, ..Summary::leaf(tag, &[], inline_bits) }
}

fn read_u32(reader: &mut BitReader<'_>) -> DecodeResult<u32> {
    reader.read_varint()?.try_into().map_err(|_| DecodeErrorKind::OutOfRange.into())
}

#[diagnostic::do_not_recommend]
impl Wire for NetRef {
    const WIRE_ID: u64 = hash_name("NetRef");
    const WIRE_SIZE: Size = Size::UNKNOWN;

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        let writer = encoder.writer();
        if let Some(exports) = writer.exports() {
            exports.push(Export::Ref(*self));
            return Ok(());
        }
        writer.write_bool(self.id().is_some());
        if let Some(id) = self.id() {
            writer.write_varint(id.index().into());
            writer.write_varint(id.generation().into());
        }
        Ok(())
    }

    #[inline]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let reader = decoder.reader();
        if reader.has_imports() {
            return match reader.next_import() {
                Some(Export::Ref(reference)) => Ok(*reference),
                _ => Err(DecodeErrorKind::ImportMismatch.into()),
            };
        }
        if !reader.read_bool()? {
            return Ok(Self::default());
        }
        Ok(ObjectId::from_parts(read_u32(reader)?, read_u32(reader)?).into())
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        export("ref", (1 + 2 * varint_bits(u32::MAX.into())).into())
    }
}

#[diagnostic::do_not_recommend]
impl Wire for NetName {
    const WIRE_ID: u64 = hash_name("NetName");
    const WIRE_SIZE: Size = Size::UNKNOWN;

    #[inline]
    fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
        let writer = encoder.writer();
        let Some(exports) = writer.exports() else {
            return write_text(self.as_str(), NAME_LENGTH, writer);
        };
        exports.push(Export::Name(self.clone()));
        Ok(())
    }

    #[inline]
    fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
        let reader = decoder.reader();
        if !reader.has_imports() {
            return Self::new(&read_text(NAME_LENGTH, reader)?).map_err(|_| DecodeErrorKind::OutOfRange.into());
        }
        match reader.next_import() {
            Some(Export::Name(name)) => Ok(name.clone()),
            _ => Err(DecodeErrorKind::ImportMismatch.into()),
        }
    }

    fn describe_wire(_: &mut Walk) -> Summary {
        export("name", 8 + 8 * Self::MAX_LEN as u64)
    }
}
