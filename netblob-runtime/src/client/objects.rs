//! Reading a client's objects in their newest state.

use netblob_core::{NetRef, NetTypeId, ObjectId, Replicated};

use super::Client;
use crate::error::Error;

/// # Objects
impl Client {
    /// The objects and subobjects that this client holds, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.inbound.mirror().ids()
    }

    /// The newest state of every `T` that this client holds, in no particular order.
    pub fn all<T: Replicated>(&self) -> impl Iterator<Item = (ObjectId, T)> {
        self.objects().filter_map(|id| Some((id, self.get(id)?)))
    }

    /// An object's type, to compare with a type's `OBJECT_ID`.
    pub fn kind(&self, id: ObjectId) -> Option<NetTypeId> {
        self.inbound.mirror().kind(id).map(|kind| self.registry.objects[kind].id)
    }

    /// The object that a reference names, if this client holds it.
    pub fn resolve(&self, reference: NetRef) -> Option<ObjectId> {
        reference.id().filter(|&id| self.inbound.mirror().holds(id))
    }

    /// Whether this client owns an object, or a subobject's root.
    pub fn owns(&self, id: ObjectId) -> bool {
        self.inbound.mirror().owns(id)
    }

    /// A subobject's root, or a root itself.
    pub fn root(&self, id: ObjectId) -> Option<ObjectId> {
        self.inbound.mirror().root_of(id)
    }

    /// An object's newest state, if it is here and is a `T`. Hidden and skipped fields are their `Default`.
    pub fn get<T: Replicated>(&self, id: ObjectId) -> Option<T> {
        self.try_get(id).ok()
    }

    /// Like [`Client::get`], but says why there is no value.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`, or a hand-written codec refuses one of its fields.
    pub fn try_get<T: Replicated>(&self, id: ObjectId) -> Result<T, Error> {
        self.inbound.mirror().get(id, &self.registry)
    }

    /// Writes the fields that have arrived since the last call into the game's own copy, and then reports the `notify`
    /// fields among them. Other fields are left alone. The first call for an object writes all of them.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn apply<T: Replicated>(&mut self, id: ObjectId, value: &mut T) -> Result<Vec<T::Change>, Error> {
        let mut changes = Vec::new();
        self.apply_into(id, value, &mut changes).map(|()| changes)
    }

    /// Like [`Client::apply`], but appends the changes to a list of the game's. With one that is kept from frame to
    /// frame, reporting a change allocates nothing.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn apply_into<T: Replicated>(
        &mut self,
        id: ObjectId,
        value: &mut T,
        changes: &mut Vec<T::Change>,
    ) -> Result<(), Error> {
        self.inbound.mirror_mut().apply(id, value, false, changes, &self.registry)
    }

    /// Like [`Client::apply`], but writes every replicated field, to undo the client's own prediction.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn reset<T: Replicated>(&mut self, id: ObjectId, value: &mut T) -> Result<Vec<T::Change>, Error> {
        let mut changes = Vec::new();
        self.inbound.mirror_mut().apply(id, value, true, &mut changes, &self.registry).map(|()| changes)
    }
}
