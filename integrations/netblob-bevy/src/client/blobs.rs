//! The client's blobs, as messages.

use std::collections::HashMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::{Blob, NetBlob, NetTypeId, SendOptions, TargetKey, Tick};

use super::resource::{Link, NetClient, Step};
use crate::error::{Cause, NetError};
use crate::route::{self, Route};

/// A message that a client writes to send a blob, whose type needs `#[net(from = client)]` or `both`.
///
/// If it cannot be queued, as before the session has opened, a [`NetError`] says why.
#[derive(Message, Clone, Debug)]
#[must_use]
pub struct ToServer<B> {
    blob: B,
    route: Route,
}

impl<B> ToServer<B> {
    /// A blob on its own.
    pub fn new(blob: B) -> Self {
        Self { blob, route: Route::default() }
    }

    /// Attaches the blob to a replica. That has to be [`Owned`](crate::Owned), unless the type is `unowned`.
    pub fn on(self, entity: Entity) -> Self {
        Self { route: Route { target: Some(entity), ..self.route }, ..self }
    }

    /// Attaches the blob to a part of a replica.
    pub fn on_part(self, entity: Entity, key: TargetKey) -> Self {
        Self { route: Route { key: Some(key), ..self.route }, ..self }.on(entity)
    }

    /// Replaces the type's delivery or channel, or makes the blob urgent.
    pub fn options(self, options: SendOptions) -> Self {
        Self { route: Route { options, ..self.route }, ..self }
    }
}

/// A message on the client: the server sent a blob.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct FromServer<B> {
    /// The blob.
    pub blob: B,
    /// The replica that it is attached to. That exists until this frame's `PostUpdate` at least.
    pub target: Option<Entity>,
    /// The part of that replica.
    pub key: Option<TargetKey>,
    /// The server's tick when it was sent.
    pub tick: Tick,
}

type Deliver = fn(&mut World, Option<Entity>, &Blob) -> Result<(), Cause>;

#[derive(Resource, Default)]
struct Inbox(HashMap<NetTypeId, Deliver>);

pub(crate) fn install<B: NetBlob + Send + Sync + 'static>(app: &mut App) {
    app.add_systems(PostUpdate, send::<B>.in_set(Step::Blobs));
    app.world_mut().get_resource_or_init::<Inbox>().0.insert(B::BLOB_ID, deliver::<B>);
}

/// Writes the blob's message, and gives the replica that it speaks of.
pub(super) fn receive(world: &mut World, link: &Link, blob: &Blob) -> Option<Entity> {
    let deliver = *world.get_resource::<Inbox>()?.0.get(&blob.kind())?;
    let delivered = route::target(blob, &link.directory).and_then(|at| deliver(world, at, blob).map(|()| at));
    delivered.unwrap_or_else(|cause| {
        world.write_message(NetError { entity: Some(link.session), type_name: blob.type_name(), cause });
        None
    })
}

fn deliver<B: NetBlob + Send + Sync + 'static>(
    world: &mut World,
    target: Option<Entity>,
    blob: &Blob,
) -> Result<(), Cause> {
    let (key, tick) = (route::key(blob), blob.envelope().tick);
    world.write_message(FromServer { blob: route::decode::<B>(blob)?, target, key, tick });
    Ok(())
}

fn send<B: NetBlob + Send + Sync + 'static>(
    mut net: ResMut<NetClient>,
    mut messages: MessageReader<ToServer<B>>,
    mut errors: MessageWriter<NetError>,
) {
    for message in messages.read() {
        if let Err(cause) = queue(&mut net, message) {
            errors.write(NetError::new::<B>(message.route.target, cause));
        }
    }
}

fn queue<B: NetBlob>(net: &mut NetClient, message: &ToServer<B>) -> Result<(), Cause> {
    let link = net.link_mut()?;
    let options = message.route.resolve(|entity| link.directory.root(entity))?;
    Ok(link.client.send_with(&message.blob, options)?)
}
