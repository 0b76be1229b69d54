//! The identifiers and small enums that the derives and the runtime share.

use core::fmt;

macro_rules! generational_id {
    ($(#[$doc:meta])* $id:ident, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id {
            index: u32,
            generation: u32,
        }

        impl $id {
            /// The inverse of [`to_bits`](Self::to_bits). Other bits make an ID that may name nothing.
            pub const fn from_bits(bits: u64) -> Self {
                Self { index: bits as u32, generation: (bits >> 32) as u32 }
            }

            /// Its 64 bits, for a map, a script or a log. They mean something only for as long as the server runs.
            pub const fn to_bits(self) -> u64 {
                (self.generation as u64) << 32 | self.index as u64
            }
        }

        #[doc(hidden)]
        impl $id {
            pub const fn from_parts(index: u32, generation: u32) -> Self {
                Self { index, generation }
            }

            pub const fn index(self) -> u32 {
                self.index
            }

            pub const fn generation(self) -> u32 {
                self.generation
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} {}v{}", $noun, self.index, self.generation)
            }
        }
    };
}

generational_id! {
    /// Names a replicated object. The ID of a despawned object never names another.
    ObjectId, "object"
}

generational_id! {
    /// Names one client on the server. The ID of a closed connection never names another.
    ConnectionId, "connection"
}

/// A queue of blobs with an order of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel(u8);

impl Channel {
    /// Channel 0, which carries the blobs that name no other.
    pub const DEFAULT: Self = Self(0);

    /// The channel with this number.
    pub const fn new(number: u8) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u8 {
        self.0
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "channel {}", self.0)
    }
}

/// The name of a group of viewers, such as a team. Each object has its own members for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Audience(u8);

impl Audience {
    /// Those who predict an object, and so get its `predict` fields exact: always its owner, and whoever else the
    /// server names.
    pub const PREDICTORS: Self = Self(24);

    /// The audience with this number.
    ///
    /// # Panics
    ///
    /// If `number` is 24 or more; in a `const`, that is a compile error.
    pub const fn new(number: u8) -> Self {
        assert!(number < 24, "audiences are numbered from 0 to 23");
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u8 {
        self.0
    }
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "audience {}", self.0)
    }
}

/// What is promised about a blob's arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// Exactly once, and in order within its queue.
    Reliable,
    /// At most once, and never out of order with the blobs around it.
    Ordered,
    /// At most once, in any order.
    Unreliable,
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reliable => "reliable",
            Self::Ordered => "ordered",
            Self::Unreliable => "unreliable",
        })
    }
}

/// Who may send a type of blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// Only the server.
    Server,
    /// Only clients.
    Client,
    /// Either side.
    Both,
}
