//! An object's newest state without its type, to hold a prediction against.

use bitvec::vec::BitVec;
use netblob_core::internal::State;
use netblob_core::{ObjectId, Replicated};

use super::Mirror;
use crate::error::Error;
use crate::registry::Registry;

impl Mirror {
    /// Copies the state, and marks the fields whose changes this client gets.
    pub(crate) fn copy_newest<T: Replicated>(
        &self,
        id: ObjectId,
        state: &mut State,
        followed: &mut BitVec,
        registry: &Registry,
    ) -> Result<(), Error> {
        let (object, plan) = self.typed::<T>(id, registry)?;
        state.copy_from(object.versions.newest().state);
        followed.clear();
        followed.extend(plan.fields().iter().map(|field| object.view().follows(field.condition)));
        Ok(())
    }
}
