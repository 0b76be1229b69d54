//! The numbers that stand for a type, and for its encoding.

use core::fmt;

macro_rules! hash_id {
    ($(#[$doc:meta])* $id:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u64);

        impl $id {
            /// The inverse of [`to_bits`](Self::to_bits).
            pub const fn from_bits(bits: u64) -> Self {
                Self(bits)
            }

            /// Its 64 bits, which are the same on every platform.
            pub const fn to_bits(self) -> u64 {
                self.0
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:016x}", self.0)
            }
        }

        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($id))
            }
        }
    };
}

hash_id! {
    /// Identifies a blob or object type, by its name and type arguments or by `#[net(id = N)]`.
    NetTypeId
}

hash_id! {
    /// A digest of how a type is encoded. Peers whose hashes agree read each other's bits.
    SchemaHash
}
