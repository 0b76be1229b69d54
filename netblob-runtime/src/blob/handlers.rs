//! A table from blob types to the game's functions.

use std::fmt;

use netblob_core::{NetBlob, NetTypeId};

use super::message::{Blob, BlobError, Envelope};
use crate::map::Map;

type Handler<C> = Box<dyn Fn(&mut C, &Blob) -> Result<(), BlobError> + Send + Sync>;

/// Calls the function registered for each blob's type, with the game's context `C`.
pub struct Handlers<C> {
    table: Map<NetTypeId, Handler<C>>,
}

impl<C> Handlers<C> {
    /// An empty table.
    pub fn new() -> Self {
        Self { table: Map::default() }
    }

    /// Sets the handler for `T`, in place of any earlier one.
    #[must_use]
    pub fn on<T: NetBlob>(mut self, handler: impl Fn(&mut C, T, Envelope) + Send + Sync + 'static) -> Self {
        let call =
            move |context: &mut C, blob: &Blob| blob.decode().map(|value| handler(context, value, blob.envelope));
        self.table.insert(T::BLOB_ID, Box::new(call));
        self
    }

    /// Decodes the blob and calls its handler.
    ///
    /// # Errors
    /// If its type has no handler, or its bits are not a value of that type.
    pub fn dispatch(&self, context: &mut C, blob: &Blob) -> Result<(), BlobError> {
        self.table.get(&blob.id).ok_or(BlobError::NoHandler(blob.name))?(context, blob)
    }
}

impl<C> Default for Handlers<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> fmt::Debug for Handlers<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.table.keys()).finish()
    }
}
