//! The server's objects, and who sees them. Every change here reaches the clients with the next tick.

use bitvec::vec::BitVec;
use netblob_core::{Audience, ConnectionId, Field, NetTypeId, ObjectId, Replicated, Tracked};

use super::{Server, ServerEvent};
use crate::error::Error;
use crate::replication::{Fields, Group, Object, Owner, PeerIndex, Relevancy, UpdateRate, Viewers};

/// # Objects
///
/// These fail if a handle is stale, a type is not in the protocol, or a value is outside its declaration.
#[allow(clippy::missing_errors_doc)]
impl Server {
    /// Starts replicating a value. Everyone sees it until [`Server::set_relevancy`] says otherwise.
    pub fn spawn<T: Replicated>(&mut self, value: &T) -> Result<Object<T>, Error> {
        self.add(value, None)
    }

    /// Starts replicating a value as a subobject. It shares the owner, audiences, relevancy and schedule of `parent`'s
    /// root, arrives in the same updates, and is despawned with that root.
    pub fn attach<T: Replicated>(&mut self, parent: impl Into<ObjectId>, value: &T) -> Result<Object<T>, Error> {
        self.add(value, Some(parent.into()))
    }

    fn add<T: Replicated>(&mut self, value: &T, parent: Option<ObjectId>) -> Result<Object<T>, Error> {
        let id = self.replicator.spawn(value, parent)?;
        self.audit(id, value);
        Ok(Object::new(id))
    }

    /// Removes a subobject, or a root with its subobjects. Clients that never saw it hear nothing.
    pub fn despawn(&mut self, object: impl Into<ObjectId>) -> Result<(), Error> {
        self.replicator.despawn(object.into())
    }

    /// The typed handle for an ID, such as a blob's target, if that object exists and is a `T`.
    pub fn object<T: Replicated>(&self, id: ObjectId) -> Option<Object<T>> {
        self.replicator.check::<T>(id).ok().map(|()| Object::new(id))
    }

    /// An object's type, to compare with a type's `OBJECT_ID`, if the object exists.
    pub fn kind(&self, object: impl Into<ObjectId>) -> Option<NetTypeId> {
        self.replicator.kind(object.into()).ok()
    }

    /// The objects and subobjects that exist, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.replicator.ids()
    }

    /// An object as it was last synced: quantized, with all its replicated fields, and the skipped ones at their default.
    pub fn get<T: Replicated>(&self, object: Object<T>) -> Result<T, Error> {
        self.replicator.read(object.id())
    }

    /// Every `T` as [`Server::get`] gives it, in no particular order.
    pub fn all<T: Replicated>(&self) -> impl Iterator<Item = (Object<T>, T)> {
        self.objects().filter_map(|id| Some((Object::new(id), self.replicator.read(id).ok()?)))
    }

    /// Quantizes every field and compares it with what was synced before. Only the differences are sent, so noise below
    /// a step costs nothing.
    #[inline]
    pub fn sync<T: Replicated>(&mut self, object: Object<T>, value: &T) -> Result<(), Error> {
        self.capture(object, value, None)
    }

    /// Like [`Server::sync`] for the fields that the setters have marked, whose marks it clears. The push model.
    #[inline]
    pub fn sync_tracked<T: Replicated>(&mut self, object: Object<T>, value: &mut Tracked<T>) -> Result<(), Error> {
        if Tracked::marks(value).not_any() && self.audit.is_none() {
            return self.replicator.check::<T>(object.id());
        }
        self.capture(object, value, Some(Tracked::marks(value)))?;
        Tracked::clear_marks(value);
        Ok(())
    }

    /// Like [`Server::sync`] for the fields that the game names by hand.
    pub fn sync_fields<T: Replicated>(
        &mut self,
        object: Object<T>,
        value: &T,
        fields: &[Field<T>],
    ) -> Result<(), Error> {
        let mut marks = <BitVec>::repeat(false, self.replicator.field_count(object.id())?);
        for handle in fields.iter().flat_map(|field| field.handles()) {
            marks.set(handle, true);
        }
        self.capture(object, value, Some(&marks))
    }

    #[inline]
    fn capture<T: Replicated>(&mut self, object: Object<T>, value: &T, fields: Fields<'_>) -> Result<(), Error> {
        self.replicator.check::<T>(object.id())?;
        self.replicator.capture(object.id(), value, fields)?;
        self.audit(object.id(), value);
        Ok(())
    }

    #[inline]
    fn audit<T: Replicated>(&mut self, id: ObjectId, value: &T) {
        if let Some(recorder) = &mut self.recorder {
            recorder.check_object(value, &self.replicator.world().registry);
        }
        if let Some(audit) = &mut self.audit {
            let report = |finding| self.events.push_back(ServerEvent::Finding(finding));
            audit.check(id, value, self.replicator.latest(id), &self.replicator.world().registry, report);
        }
    }

    /// Sends a field although it is equal, which fires `notify = always` and overwrites a client's own prediction.
    pub fn force<T: Replicated>(&mut self, object: Object<T>, field: Field<T>) -> Result<(), Error> {
        self.replicator.check::<T>(object.id())?;
        self.replicator.force(object.id(), field.handles());
        Ok(())
    }

    /// Makes clients jump to the next values of an object and its subobjects, instead of
    /// [blending](crate::Client::sample) to them.
    pub fn teleport(&mut self, object: impl Into<ObjectId>) -> Result<(), Error> {
        self.replicator.teleport(object.into())
    }

    /// Replaces the contents of `out` with the objects that are worth syncing before the next tick: those that some
    /// client sees, that are not dormant, and whose turn it is. Set positions and viewpoints first.
    pub fn due(&mut self, out: &mut Vec<ObjectId>) {
        out.clear();
        self.replicator.due(out);
    }
}

/// # Who sees what, and when
///
/// These fail if the object is stale or a subobject, or if the connection has ended.
#[allow(clippy::missing_errors_doc)]
impl Server {
    /// Gives an object to a connection, to [`Owner::Nobody`], or to whoever owns another object.
    pub fn set_owner(&mut self, object: impl Into<ObjectId>, owner: impl Into<Owner>) -> Result<(), Error> {
        let owner = owner.into();
        if let Owner::Connection(id) = owner {
            self.peer(id)?;
        }
        self.replicator.set_owner(object.into(), owner)
    }

    /// The connection that owns an object or subobject, directly or through other objects.
    pub fn owner(&self, object: impl Into<ObjectId>) -> Option<ConnectionId> {
        let root = self.replicator.root_of(object.into()).ok()?;
        self.replicator.owner(root).filter(|&id| self.peer(id).is_ok())
    }

    /// Says who gets the fields marked `audience = ..` in an object and its subobjects.
    ///
    /// [`Audience::PREDICTORS`] also get its `predict` fields exact. An object that has any is published in every tick,
    /// whatever its [update rate](Server::set_update_rate) was.
    pub fn set_audience(
        &mut self,
        object: impl Into<ObjectId>,
        audience: Audience,
        viewers: Viewers,
    ) -> Result<(), Error> {
        let (root, has_any) = (object.into(), viewers != Viewers::Nobody);
        self.replicator.set_audience(root, audience, viewers)?;
        if audience == Audience::PREDICTORS {
            self.on_predictors(root, has_any);
        }
        Ok(())
    }

    /// Says which clients hold an object.
    pub fn set_relevancy(&mut self, object: impl Into<ObjectId>, relevancy: Relevancy) -> Result<(), Error> {
        self.replicator.set_relevancy(object.into(), relevancy)
    }

    /// Shows or hides an object for one client whatever its relevancy and owner. `None` removes the override.
    pub fn override_relevancy(
        &mut self,
        object: impl Into<ObjectId>,
        id: ConnectionId,
        shown: Option<bool>,
    ) -> Result<(), Error> {
        self.peer(id)?;
        self.replicator.set_override(object.into(), id, shown)
    }

    /// Whether a client may see an object or subobject, by the settings as they are now.
    pub fn is_relevant(&self, object: impl Into<ObjectId>, id: ConnectionId) -> bool {
        self.peer(id).is_ok() && self.replicator.sees(PeerIndex::of(id), object.into())
    }

    /// Adds a client to a group. It may be in any number of them.
    pub fn join_group(&mut self, id: ConnectionId, group: Group) -> Result<(), Error> {
        self.peer(id)?;
        self.replicator.set_member(PeerIndex::of(id), group, true);
        Ok(())
    }

    /// Takes a client out of a group.
    pub fn leave_group(&mut self, id: ConnectionId, group: Group) -> Result<(), Error> {
        self.peer(id)?;
        self.replicator.set_member(PeerIndex::of(id), group, false);
        Ok(())
    }

    /// Places an object, for [`Relevancy::Nearby`] and for its priority. This is not sent. A 2D game leaves one axis 0.
    #[inline]
    pub fn set_position(&mut self, object: impl Into<ObjectId>, position: [f32; 3]) -> Result<(), Error> {
        check_finite(&[position])?;
        self.replicator.set_position(object.into(), position)
    }

    /// Says where a client looks from: its camera, or several.
    pub fn set_viewpoints(&mut self, id: ConnectionId, viewpoints: &[[f32; 3]]) -> Result<(), Error> {
        self.peer(id)?;
        check_finite(viewpoints)?;
        self.replicator.set_viewpoints(PeerIndex::of(id), viewpoints);
        Ok(())
    }

    /// Sets an object's base priority, a positive number that is 1 by default.
    ///
    /// While the link or the budget is short, objects are sent in proportion to it, lowered to as little as an eighth
    /// by distance. So an object of priority 3 is sent three times as often, and is spawned sooner.
    pub fn set_priority(&mut self, object: impl Into<ObjectId>, priority: f32) -> Result<(), Error> {
        self.replicator.set_priority(object.into(), check_priority(priority)?)
    }

    /// Gives an object another base priority for one client. `None` goes back to that of [`Server::set_priority`].
    pub fn set_priority_for(
        &mut self,
        object: impl Into<ObjectId>,
        id: ConnectionId,
        priority: Option<f32>,
    ) -> Result<(), Error> {
        self.peer(id)?;
        self.replicator.set_priority_for(object.into(), id, priority.map(check_priority).transpose()?)
    }

    /// Keeps an object out of [`Server::due`]. Clients still hold it, and a sync that changes it is still sent.
    pub fn set_dormant(&mut self, object: impl Into<ObjectId>, dormant: bool) -> Result<(), Error> {
        self.replicator.set_dormant(object.into(), dormant)
    }

    /// Sets how often an object is [due](Server::due). Changes that are synced in between wait for its turn.
    pub fn set_update_rate(&mut self, object: impl Into<ObjectId>, rate: UpdateRate) -> Result<(), Error> {
        self.replicator.set_update_rate(object.into(), rate)
    }
}

fn check_priority(priority: f32) -> Result<f32, Error> {
    let is_valid = priority.is_normal() && priority > 0.0;
    if is_valid { Ok(priority) } else { Err(Error::InvalidNumber("a priority must be a positive number")) }
}

#[inline]
fn check_finite(points: &[[f32; 3]]) -> Result<(), Error> {
    let finite = points.as_flattened().iter().all(|axis| axis.is_finite());
    if finite { Ok(()) } else { Err(Error::InvalidNumber("a position is NaN or infinite")) }
}
