//! The words that a game uses to say what an object is and who gets it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use netblob_core::{ConnectionId, NetRef, ObjectId};

/// The server's handle to an object of type `T`. After a despawn it is stale, and never names another object.
pub struct Object<T> {
    id: ObjectId,
    marker: PhantomData<fn() -> T>,
}

impl<T> Object<T> {
    pub(crate) fn new(id: ObjectId) -> Self {
        Self { id, marker: PhantomData }
    }

    /// The object's ID, which is the same on the server and on every client.
    pub fn id(self) -> ObjectId {
        self.id
    }
}

impl<T> Clone for Object<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Object<T> {}

impl<T> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Object<T> {}

impl<T> Hash for Object<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Object<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl<T> From<Object<T>> for ObjectId {
    fn from(object: Object<T>) -> Self {
        object.id
    }
}

impl<T> From<Object<T>> for NetRef {
    fn from(object: Object<T>) -> Self {
        object.id.into()
    }
}

/// Who owns an object. The owner sees its `owner_only` fields, and may send attachments on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// No client.
    #[default]
    Nobody,
    /// This client.
    Connection(ConnectionId),
    /// Whoever owns that object, now and later.
    Object(ObjectId),
}

impl From<ConnectionId> for Owner {
    fn from(connection: ConnectionId) -> Self {
        Self::Connection(connection)
    }
}

impl From<ObjectId> for Owner {
    fn from(object: ObjectId) -> Self {
        Self::Object(object)
    }
}

impl<T> From<Object<T>> for Owner {
    fn from(object: Object<T>) -> Self {
        Self::Object(object.id)
    }
}

/// A set of connections, such as a team or a room. The game picks the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(u32);

impl Group {
    /// The group with this number. It is empty until a connection [joins](crate::Server::join_group).
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

/// Which clients hold an object. Its owner does in every case, unless an override says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relevancy {
    /// All of them.
    #[default]
    Everyone,
    /// Its owner alone.
    Owner,
    /// The members of a group.
    Group(Group),
    /// Those with a [viewpoint](crate::Server::set_viewpoints) near its [position](crate::Server::set_position).
    Nearby,
}

/// Who is in one of an object's audiences. An engine's integration may name clients by a `C` of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Viewers<C = ConnectionId> {
    /// No client. Every audience starts so.
    #[default]
    Nobody,
    /// Every client that holds the object.
    Everyone,
    /// The members of a group, as they come and go.
    Group(Group),
    /// These clients.
    Only(Vec<C>),
}

/// How often an object's changes are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpdateRate(pub(super) u16);

impl UpdateRate {
    /// The default.
    pub const EVERY_TICK: Self = Self(1);

    /// Once in this many ticks. Objects of the same rate are spread over those ticks. Zero counts as 1.
    pub const fn every(ticks: u16) -> Self {
        Self(if ticks == 0 { 1 } else { ticks })
    }
}

/// Why an object left a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DespawnReason {
    /// The server despawned it.
    Despawned,
    /// It lives on, but is no longer relevant to this client. It may come back under the same ID.
    Irrelevant,
}
