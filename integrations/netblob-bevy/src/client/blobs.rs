//! The client's blobs, as messages.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use bevy_platform::collections::HashMap;
use netblob::{Blob, NetBlob, NetTypeId, SendOptions, TargetKey, Tick};

use super::resource::{Link, NetClient};
use super::scene::FromScene;
use crate::directory::Directory;
use crate::error::{Cause, NetError};
use crate::mailbox;
use crate::outbox::{self, Outgoing, Stamped};
use crate::route::{self, Route};

/// What a client writes as a message, or triggers, to send a blob, whose type needs `#[net(from = client)]` or `both`.
///
/// If it cannot be queued, as before the session has opened, a [`NetError`] says why. Blobs of all
/// types are queued in the order in which these values were made.
#[derive(Message, Event, Clone, Debug)]
#[must_use]
pub struct ToServer<B> {
    blob: Stamped<B>,
    route: Route,
}

impl<B> ToServer<B> {
    /// A blob on its own.
    pub fn new(blob: B) -> Self {
        Self { blob: Stamped::new(blob), route: Route::default() }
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

/// An event and a message on the client: the server sent a blob. Observers get all types in the order of arrival.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct FromServer<B> {
    /// The blob.
    pub blob: B,
    /// The replica that it is attached to. That exists for as long as this can be read.
    pub target: Option<Entity>,
    /// The part of that replica.
    pub key: Option<TargetKey>,
    /// The server's tick when it was sent.
    pub tick: Tick,
}

/// When a blob is handed to the game.
#[derive(Clone, Copy)]
pub(super) enum Timing {
    OnArrival,
    InScene,
}

/// A blob that has come, with the replica that it is attached to.
pub(super) struct Incoming {
    pub(super) blob: Blob,
    pub(super) target: Option<Entity>,
    pub(super) timing: Timing,
}

type Deliver = fn(&Incoming, &Directory, &mut CommandQueue) -> Result<(), Cause>;

#[derive(Resource, Default)]
struct Inbox(HashMap<NetTypeId, Deliver>);

pub(crate) fn install<B: NetBlob + Send + Sync + 'static>(app: &mut App) {
    outbox::add::<ToServer<B>>(app);
    app.world_mut().get_resource_or_init::<Inbox>().0.insert(B::BLOB_ID, deliver::<B>);
}

impl Incoming {
    /// Decodes the blob, and queues its event and message.
    pub(super) fn deliver(&self, world: &mut World, link: &Link, queue: &mut CommandQueue) {
        if let Some(&deliver) = world.get_resource::<Inbox>().and_then(|inbox| inbox.0.get(&self.blob.kind()))
            && let Err(cause) = deliver(self, &link.directory, queue)
            // The copy for the scene would only repeat the error.
            && matches!(self.timing, Timing::OnArrival)
        {
            world.write_message(NetError { entity: Some(link.session), type_name: self.blob.type_name(), cause });
        }
    }
}

fn deliver<B: NetBlob + Send + Sync + 'static>(
    &Incoming { ref blob, target, timing }: &Incoming,
    directory: &Directory,
    queue: &mut CommandQueue,
) -> Result<(), Cause> {
    let (key, envelope) = (route::key(blob), blob.envelope());
    let blob = route::decode::<B>(blob, directory)?;
    queue.push(move |world: &mut World| match timing {
        Timing::OnArrival => mailbox::announce(world, FromServer { blob, target, key, tick: envelope.tick }),
        Timing::InScene => world.trigger(FromScene { blob, target, key, tick: envelope.sent }),
    });
    Ok(())
}

impl<B: NetBlob + Send + Sync + 'static> Outgoing for ToServer<B> {
    type Blob = B;
    type End = NetClient;

    fn stamped(&self) -> &Stamped<B> {
        &self.blob
    }

    fn take(&mut self) -> Self {
        Self { blob: self.blob.take(), route: self.route }
    }

    fn send(self, world: &mut World) {
        if let Err(cause) = queue(&mut world.resource_mut(), &self) {
            world.write_message(NetError::new::<B>(self.route.target, cause));
        }
    }
}

fn queue<B: NetBlob>(net: &mut NetClient, message: &ToServer<B>) -> Result<(), Cause> {
    let Some(blob) = message.blob.blob() else { return Ok(()) };
    let Link { client, directory, .. } = net.link_mut()?;
    let options = message.route.resolve(|entity| directory.root(entity))?;
    Ok(directory.mapping(|| client.send_with(blob, options)).0?)
}
