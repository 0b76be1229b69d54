//! Notices a hand-written codec that does not read what it writes.
//!
//! The server resends what is not acknowledged, so such a field would have every packet with its object refused for ever,
//! and its neighbours with it. One damaged packet looks the same, but it is not followed by others like it.

use netblob_core::ObjectId;

use crate::map::Map;

/// After this many packets with the same object have been refused, and none with it accepted, the connection ends.
const STRIKES: u8 = 3;

/// How many objects are under suspicion at once.
const MAX_SUSPECTS: usize = 64;

#[derive(Default)]
pub(super) struct Suspects {
    /// The refusals of each, and the last packet among them.
    strikes: Map<ObjectId, (u8, u64)>,
}

impl Suspects {
    /// Says whether that was once too often.
    pub(super) fn on_refused(&mut self, object: ObjectId, sequence: u64) -> bool {
        if self.strikes.len() == MAX_SUSPECTS && !self.strikes.contains_key(&object) {
            self.strikes.retain(|_, (count, _)| *count > 1);
            return false;
        }
        let (count, last) = self.strikes.entry(object).or_insert((1, sequence));
        if sequence > *last {
            (*count, *last) = (count.saturating_add(1), sequence);
        }
        *count >= STRIKES
    }

    #[inline]
    pub(super) fn on_accepted(&mut self, objects: impl Iterator<Item = ObjectId>) {
        if !self.strikes.is_empty() {
            objects.for_each(|object| _ = self.strikes.remove(&object));
        }
    }
}
