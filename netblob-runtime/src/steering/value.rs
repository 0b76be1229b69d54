//! What the game gets of an input, and the keys that come with it.

use std::fmt;

use netblob_core::ObjectId;

use crate::tick::{ServerTime, Tick};

/// What a pawn is told to do in one tick. The server and the client that predicts it get equal ones.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input<I> {
    /// The controls, quantized.
    pub value: I,
    /// The object that they steer.
    pub pawn: ObjectId,
    /// The tick that they are for.
    pub tick: Tick,
    /// The time of the scene that the player was looking at, to the nearest eighth of a millisecond. Give it to
    /// [`Server::scene`](crate::Server::scene).
    pub view: ServerTime,
    /// No input came in time. The value repeats the last one without its presses, and after 250 ms is the `Default`.
    pub missed: bool,
    /// The client claimed a view that its link does not explain, or one past
    /// [`Config::max_rewind`](crate::Config::max_rewind). `view` is the nearest that is allowed.
    pub view_was_limited: bool,
}

impl<I> Input<I> {
    /// The key for an object that this input spawns. Number the objects of one tick alike on both ends.
    pub fn spawn_key(&self, number: u8) -> SpawnKey {
        SpawnKey { tick: self.tick, pawn: self.pawn, number }
    }
}

/// Names an object before the server has spawned it, so that a client can match its own copy with the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpawnKey {
    // First, so that keys sort by age.
    pub(crate) tick: Tick,
    pub(crate) pawn: ObjectId,
    pub(crate) number: u8,
}

impl SpawnKey {
    /// The tick of the input that spawns the object.
    pub fn tick(self) -> Tick {
        self.tick
    }

    /// The pawn that had that input.
    pub fn pawn(self) -> ObjectId {
        self.pawn
    }

    /// Its number among the objects of that input.
    pub fn number(self) -> u8 {
        self.number
    }
}

impl fmt::Display for SpawnKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "spawn {} of {} at tick {}", self.number, self.pawn, self.tick)
    }
}

/// What the server made of a [`SpawnKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpawnAnswer {
    /// It spawned this object, which has arrived.
    Spawned(ObjectId),
    /// It spawned an object, which was despawned or hidden before it arrived.
    Gone,
    /// It spawned nothing, and no late press can make it any more.
    Refused,
}
