//! `#[net(serde)]`: a length in bytes, then the value as postcard writes it.

#[cfg(feature = "serde")]
mod deserializer;
#[cfg(feature = "serde")]
mod field;
#[cfg(feature = "serde")]
mod limits;
#[cfg(feature = "serde")]
mod serializer;

/// The encoding of a field with `serde`.
#[derive(Debug)]
pub struct Serde;

/// Without the feature, the key is a compile error that says so.
#[cfg(not(feature = "serde"))]
const _: () = {
    use crate::codec::{EncodeResult, Size, Wire};
    use crate::stream::{Decoder, Encoder, Failure};

    #[diagnostic::do_not_recommend]
    impl<T, L> Wire<Serde, L> for T {
        const WIRE_ID: u64 = 0;
        const WIRE_SIZE: Size = Size::UNKNOWN;
        const WIRE_PROBLEM: Option<&'static str> =
            Some("`serde` needs netblob's feature of that name: add `features = [\"serde\"]` to the dependency");

        fn put_wire(&self, _: &mut Encoder<'_, '_>) -> EncodeResult {
            unreachable!("the field does not compile")
        }

        fn take_wire<E: Failure>(_: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
            unreachable!("the field does not compile")
        }
    }
};
