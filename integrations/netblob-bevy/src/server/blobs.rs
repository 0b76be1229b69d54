//! The server's blobs, as messages.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use netblob::{Blob, NetBlob, NetTypeId, SendOptions, TargetKey, Tick, To};

use super::resource::NetServer;
use crate::error::{Cause, NetError};
use crate::mailbox;
use crate::outbox::{self, Outgoing, Stamped};
use crate::route::{self, Route};

/// What the server writes as a message, or triggers, to send a blob. If it cannot be queued, a [`NetError`] says why.
///
/// Blobs of all types are queued in the order in which these values were made.
#[derive(Message, Event, Clone, Debug)]
#[must_use]
pub struct ToClients<B> {
    blob: Stamped<B>,
    recipients: Recipients,
    route: Route,
}

#[derive(Clone, Debug)]
enum Recipients {
    All,
    One(Entity),
    Many(Vec<Entity>),
    AllExcept(Entity),
    Owner,
}

impl<B> ToClients<B> {
    fn new(recipients: Recipients, blob: B) -> Self {
        Self { blob: Stamped::new(blob), recipients, route: Route::default() }
    }

    /// To every client.
    pub fn all(blob: B) -> Self {
        Self::new(Recipients::All, blob)
    }

    /// To one client.
    pub fn one(client: Entity, blob: B) -> Self {
        Self::new(Recipients::One(client), blob)
    }

    /// To these clients. Those that have gone are passed over.
    pub fn many(clients: impl IntoIterator<Item = Entity>, blob: B) -> Self {
        Self::new(Recipients::Many(clients.into_iter().collect()), blob)
    }

    /// To every client but one.
    pub fn all_except(client: Entity, blob: B) -> Self {
        Self::new(Recipients::AllExcept(client), blob)
    }

    /// To an entity's owner, if it has one, and attached to that entity.
    pub fn owner(entity: Entity, blob: B) -> Self {
        Self::new(Recipients::Owner, blob).on(entity)
    }

    /// Attaches the blob to an entity, which may be spawned or despawned in this same frame. Only those recipients
    /// who see the entity get it.
    pub fn on(self, entity: Entity) -> Self {
        Self { route: Route { target: Some(entity), ..self.route }, ..self }
    }

    /// Attaches the blob to a part of an entity.
    pub fn on_part(self, entity: Entity, key: TargetKey) -> Self {
        Self { route: Route { key: Some(key), ..self.route }, ..self }.on(entity)
    }

    /// Replaces the type's delivery or channel, or makes the blob urgent, so that it leaves in this frame.
    pub fn options(self, options: SendOptions) -> Self {
        Self { route: Route { options, ..self.route }, ..self }
    }
}

/// An event and a message on the server: a client sent a blob. Observers get all types in the order of arrival.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct FromClient<B> {
    /// The blob.
    pub blob: B,
    /// The sender's session.
    pub client: Entity,
    /// The entity that it is attached to. The sender owns it, or for an `unowned` type at least sees it.
    pub target: Option<Entity>,
    /// The part of that entity.
    pub key: Option<TargetKey>,
    /// The server's tick when it arrived.
    pub tick: Tick,
}

type Deliver = fn(&mut World, Entity, &Blob) -> Result<(), Cause>;

#[derive(Resource, Default)]
struct Inbox(HashMap<NetTypeId, Deliver>);

pub(crate) fn install<B: NetBlob + Send + Sync + 'static>(app: &mut App) {
    outbox::add::<ToClients<B>>(app);
    app.world_mut().get_resource_or_init::<Inbox>().0.insert(B::BLOB_ID, deliver::<B>);
}

pub(super) fn receive(world: &mut World, client: Entity, blob: &Blob) {
    if let Some(&deliver) = world.get_resource::<Inbox>().and_then(|inbox| inbox.0.get(&blob.kind()))
        && let Err(cause) = deliver(world, client, blob)
    {
        world.write_message(NetError { entity: Some(client), type_name: blob.type_name(), cause });
    }
}

fn deliver<B: NetBlob + Send + Sync + 'static>(world: &mut World, client: Entity, blob: &Blob) -> Result<(), Cause> {
    let directory = &world.resource::<NetServer>().directory;
    let (target, key, tick) = (route::target(blob, directory)?, route::key(blob), blob.envelope().tick);
    let blob = route::decode::<B>(blob, directory)?;
    mailbox::announce(world, FromClient { blob, client, target, key, tick });
    Ok(())
}

impl<B: NetBlob + Send + Sync + 'static> Outgoing for ToClients<B> {
    type Blob = B;
    type End = NetServer;

    fn stamped(&self) -> &Stamped<B> {
        &self.blob
    }

    fn take(&mut self) -> Self {
        Self { blob: self.blob.take(), recipients: self.recipients.clone(), route: self.route }
    }

    fn send(self, world: &mut World) {
        if let Err(cause) = queue(&mut world.resource_mut(), &self) {
            world.write_message(NetError::new::<B>(self.route.target, cause));
        }
    }
}

fn queue<B: NetBlob>(net: &mut NetServer, message: &ToClients<B>) -> Result<(), Cause> {
    let Some(blob) = message.blob.blob() else { return Ok(()) };
    let options = message.route.resolve(|entity| net.directory.root(entity))?;
    let to = match &message.recipients {
        Recipients::All => To::All,
        Recipients::One(client) => To::One(net.connection(*client)?),
        Recipients::Many(clients) => To::Many(&net.connections_of(clients)),
        Recipients::AllExcept(client) => net.connection(*client).map_or(To::All, To::AllExcept),
        Recipients::Owner => To::Owner,
    };
    Ok(net.directory.mapping(|| net.server.send_with(to, blob, options)).0?)
}
