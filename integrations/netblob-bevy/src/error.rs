//! Failures that have no caller to return to.

use bevy_ecs::prelude::*;
use netblob::BlobError;

/// A message: a change or a blob was not carried over. It is logged too, and nothing else is affected.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NetError {
    /// The entity that has the component, or that the blob was attached to. For a blob that arrived, the session.
    pub entity: Option<Entity>,
    /// The name of the component's or the blob's type.
    pub type_name: &'static str,
    /// What went wrong.
    pub cause: Cause,
}

impl NetError {
    pub(crate) fn new<T>(entity: impl Into<Option<Entity>>, cause: impl Into<Cause>) -> Self {
        Self { entity: entity.into(), type_name: std::any::type_name::<T>(), cause: cause.into() }
    }
}

/// Why a call, a change or a blob failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// netblob refused it: a value outside its declaration, a full queue, a blob that this side may not send.
    #[error(transparent)]
    Refused(#[from] netblob::Error),
    /// The entity, or that component of it, is not replicated.
    #[error("entity {0}, or that component of it, is not replicated")]
    NotReplicated(Entity),
    /// The entity is not the session of a client.
    #[error("entity {0} is not the session of a client")]
    NotAClient(Entity),
    /// A session has [`Viewpoints`](crate::Viewpoints), but the server does not know where any entity is.
    #[error("no entity has a position: call `ServerPlugin::positions`")]
    NoPositions,
    /// A blob arrived whose bits are not a value of its type.
    #[error(transparent)]
    Unreadable(#[from] BlobError),
    /// A blob arrived for an entity that had just gone.
    #[error("the entity that the blob is attached to has gone")]
    TargetGone,
    /// No fixed step has run for a while, so messages are being dropped that a fixed schedule has not had the chance to
    /// read. It is reported once for each pause.
    #[error("the game is paused, so messages expire before a fixed schedule can read them")]
    Paused,
}

pub(crate) fn log(mut errors: MessageReader<NetError>) {
    for NetError { entity, type_name, cause } in errors.read() {
        // A peer can cause these two at will, and must not be able to fill the log.
        let remote = matches!(cause, Cause::Unreadable(_) | Cause::TargetGone);
        let level = if remote { log::Level::Debug } else { log::Level::Warn };
        let place = entity.map(|entity| format!(" on {entity}")).unwrap_or_default();
        log::log!(level, "`{type_name}`{place}: {cause}");
    }
}
