//! What can go wrong in encoding and decoding, and in which field.

use alloc::boxed::Box;
use core::fmt;

/// Why a value could not be encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeErrorKind {
    /// The buffer is shorter than the encoding.
    #[error("the buffer is too small: {needed} bytes are needed")]
    BufferTooSmall {
        /// The length of the encoding, in bytes.
        needed: usize,
    },
    /// An integer lies outside its `range` or `bits`.
    #[error("{value} is outside {min}..={max}")]
    OutOfRange {
        /// The integer, or `i128::MAX` if it is greater than that.
        value: i128,
        /// The least value allowed.
        min: i128,
        /// The greatest value allowed.
        max: i128,
    },
    /// A string or collection is longer than its `max_len`.
    #[error("the length {len} is over the `max_len` of {max}")]
    TooLong {
        /// Its length.
        len: usize,
        /// Its limit.
        max: usize,
    },
    /// Boxes and collections are nested past the depth limit.
    #[error("the value is nested too deeply")]
    TooDeep,
    /// The receiver would refuse to allocate this much memory for so few bits.
    #[error("decoding the value would exceed the allocation budget")]
    OverBudget,
    /// A hand-written codec refused the value.
    #[error("{0}")]
    Custom(&'static str),
}

/// Why bytes could not be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// The input ends in the middle of the value.
    #[error("the input ends too early")]
    Truncated,
    /// The input goes on after the value.
    #[error("the input goes on after the value")]
    Trailing,
    /// A code stands for no value that the declaration allows.
    #[error("the code is out of range")]
    OutOfRange,
    /// A string is not UTF-8.
    #[error("the text is not UTF-8")]
    InvalidUtf8,
    /// A length is over its `max_len`.
    #[error("the length {len} is over the `max_len` of {max}")]
    TooLong {
        /// The length that was read.
        len: u64,
        /// Its limit.
        max: usize,
    },
    /// A map or set holds a key twice.
    #[error("a key appears twice")]
    DuplicateKey,
    /// Boxes and collections are nested past the depth limit.
    #[error("the value is nested too deeply")]
    TooDeep,
    /// The value needs more memory than an input of this size may claim.
    #[error("the value exceeds the allocation budget")]
    OverBudget,
    /// The references and names sent beside the bits are not those that the bits call for.
    #[error("the references and names do not match the value")]
    ImportMismatch,
    /// A hand-written codec refused the input.
    #[error("{0}")]
    Custom(&'static str),
}

macro_rules! located_error {
    ($(#[$doc:meta])* $error:ident, $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq)]
        pub struct $error(Box<($kind, Option<&'static str>)>);

        impl $error {
            /// An error of a hand-written codec. The type and field are added on the way out.
            pub fn custom(message: &'static str) -> Self {
                $kind::Custom(message).into()
            }

            /// What went wrong.
            pub fn kind(&self) -> $kind {
                self.0.0
            }

            /// The innermost derived type in which it went wrong.
            pub fn type_name(&self) -> Option<&'static str> {
                self.0.1?.split(['.', ':']).next()
            }

            /// The field of that type; a tuple's fields are named by their index.
            pub fn field(&self) -> Option<&'static str> {
                Some(self.0.1?.split_once('.')?.1)
            }

            /// Names the place, as `Type`, `Type.field` or `Type::Variant.field`, unless a deeper
            /// one is known.
            #[doc(hidden)]
            #[cold]
            #[inline(never)]
            #[must_use]
            pub fn at(mut self, site: &'static str) -> Self {
                self.0.1.get_or_insert(site);
                self
            }
        }

        impl From<$kind> for $error {
            #[cold]
            #[inline(never)]
            fn from(kind: $kind) -> Self {
                Self(Box::new((kind, None)))
            }
        }

        impl fmt::Display for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self.0 {
                    (kind, Some(site)) => write!(f, "{site}: {kind}"),
                    (kind, None) => kind.fmt(f),
                }
            }
        }

        impl fmt::Debug for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (kind, site) = &*self.0;
                f.debug_struct(stringify!($error)).field("kind", kind).field("at", site).finish()
            }
        }

        impl core::error::Error for $error {}
    };
}

located_error! {
    /// A value could not be encoded. Names the type and the field.
    EncodeError, EncodeErrorKind
}

located_error! {
    /// Bytes could not be decoded. Names the type and the field.
    DecodeError, DecodeErrorKind
}
