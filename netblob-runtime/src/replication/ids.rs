//! The dense numbers that the server's tables go by.

use netblob_core::{ConnectionId, ObjectId};

use crate::map::index_type;

index_type! {
    /// An object's place in the store. Another object gets it after a despawn.
    Slot
}

index_type! {
    /// A connection's place among the server's. Another connection gets it after this one has ended.
    PeerIndex
}

index_type! {
    /// One connection's own number for a root object, by which its packets name it.
    ReplicaId
}

impl Slot {
    #[inline(always)]
    pub(crate) const fn of(id: ObjectId) -> Self {
        Self::new(id.index() as usize)
    }

    /// An offset that all connections add to the tick when they spread a root's updates over time, so that they choose
    /// the same ticks. Modulo any power of two it is even over evenly spaced slots.
    #[inline(always)]
    pub(crate) const fn phase(self) -> u8 {
        ((self.0.wrapping_mul(0x9E37_79B9) >> 24) as u8).reverse_bits()
    }
}

impl PeerIndex {
    #[inline(always)]
    pub(crate) const fn of(id: ConnectionId) -> Self {
        Self::new(id.index() as usize)
    }
}
