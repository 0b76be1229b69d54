//! What a blob is attached to, between entities and objects.

use bevy_ecs::entity::Entity;
use netblob::{Blob, NetBlob, ObjectId, SendOptions, Target, TargetKey};

use crate::directory::Directory;
use crate::error::Cause;

/// How a blob is to be sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Route {
    pub(crate) target: Option<Entity>,
    pub(crate) key: Option<TargetKey>,
    pub(crate) options: SendOptions,
}

impl Route {
    pub(crate) fn resolve(self, root: impl FnOnce(Entity) -> Result<ObjectId, Cause>) -> Result<SendOptions, Cause> {
        let Some(object) = self.target.map(root).transpose()? else { return Ok(self.options) };
        Ok(self.options.on(self.key.map_or(object.into(), |key| Target::keyed(object, key))))
    }
}

/// The entity that a received blob is attached to, if it is an attachment.
pub(crate) fn target(blob: &Blob, directory: &Directory) -> Result<Option<Entity>, Cause> {
    blob.envelope().target.map(|target| directory.entity(target.object).ok_or(Cause::TargetGone)).transpose()
}

pub(crate) fn key(blob: &Blob) -> Option<TargetKey> {
    blob.envelope().target?.key
}

/// Decodes a blob that was picked by its type.
pub(crate) fn decode<B: NetBlob>(blob: &Blob, directory: &Directory) -> Result<B, Cause> {
    Ok(directory.mapping(|| blob.get()).0?.ok_or(netblob::BlobError::NoHandler(blob.type_name()))?)
}
