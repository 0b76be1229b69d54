//! Reading a client's objects, now or at a time on the server's clock.

use std::time::Duration;

use netblob_core::{NetRef, NetTypeId, ObjectId, Replicated};

use super::Client;
use crate::error::Error;
use crate::tick::{ServerTime, Tick};

/// # Objects and time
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

    /// The tick whose state this client has of an object and all its subobjects. It advances only with their updates.
    pub fn confirmed_tick(&self, id: ObjectId) -> Option<Tick> {
        self.inbound.mirror().confirmed_tick(id)
    }

    /// An object's newest state, if it is here and is a `T`. Hidden and skipped fields are their `Default`.
    pub fn get<T: Replicated>(&self, id: ObjectId) -> Option<T> {
        self.inbound.mirror().get(id, None, &self.registry)
    }

    /// Writes the fields that have arrived since the last call into the game's own copy, and then reports the `notify`
    /// fields among them. Other fields are left alone. The first call for an object writes all of them.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn apply<T: Replicated>(&mut self, id: ObjectId, value: &mut T) -> Result<Vec<T::Change>, Error> {
        self.inbound.mirror_mut().apply(id, value, false, &self.registry)
    }

    /// Like [`Client::apply`], but writes every replicated field, to undo the client's own prediction.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn reset<T: Replicated>(&mut self, id: ObjectId, value: &mut T) -> Result<Vec<T::Change>, Error> {
        self.inbound.mirror_mut().apply(id, value, true, &self.registry)
    }

    /// An object as it was at a time on the server's clock, with its `interpolate` fields blended between updates.
    ///
    /// It stands still for as long as it did on the server, jumps where it was [teleported](crate::Server::teleport),
    /// and stops at its newest state. A type with no `interpolate` field always gives its newest state.
    /// Spawns and despawns are not delayed to match: despawn late what has to be seen to the end of its way.
    pub fn sample<T: Replicated>(&self, id: ObjectId, time: ServerTime) -> Option<T> {
        self.inbound.mirror().get(id, Some(time.get()), &self.registry)
    }

    /// The newest tick that any packet has spoken of.
    pub fn server_tick(&self) -> Tick {
        self.clock.newest.tick
    }

    /// The time on the server's clock of a tick that would arrive `now`, smoothed against jitter. The server itself is
    /// half a round trip further.
    pub fn server_time(&self, now: Duration) -> ServerTime {
        ServerTime::new(self.clock.time(now))
    }

    /// The time to [sample](Client::sample) at: [`Client::server_time`] less the
    /// [interpolation delay](crate::Config::interpolation_delay).
    pub fn render_time(&self, now: Duration) -> ServerTime {
        ServerTime::new(self.clock.time(now).saturating_sub(self.config.interpolation_delay))
    }
}
