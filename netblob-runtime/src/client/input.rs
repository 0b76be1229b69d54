//! The client's methods for input, and those that prediction is built on.

use std::time::Duration;

use netblob_core::{ObjectId, Replicated};

use super::Client;
use crate::endpoint::Objects;
use crate::error::Error;
use crate::packet::writer::Packet;
use crate::registry::Registry;
use crate::steering::{Confirmed, Input, Outlook, SpawnAnswer, SpawnKey, Steering};
use crate::tick::{ServerTime, Tick};

/// # Input
///
/// These need a server with a [`tick_length`](crate::Config::tick_length), and a type among the protocol's `inputs`.
/// `netblob::predict` is built on them.
impl Client {
    /// Sets the controls of a pawn for the ticks to come. Call it in every frame, before [`Client::poll_tick`].
    ///
    /// A `#[net(once)]` field that is not at its `Default` is a press. It goes to exactly one tick, with the other values
    /// and the view of its own frame. Two presses of one field before a tick count as one.
    ///
    /// `view` is the time of the scene on the screen, or `None` in a game without lag compensation.
    ///
    /// # Errors
    /// If this client does not own the pawn, or the value is outside its declaration.
    pub fn set_input<I: Replicated>(
        &mut self,
        pawn: ObjectId,
        value: &I,
        view: impl Into<Option<ServerTime>>,
    ) -> Result<(), Error> {
        self.check_pawn::<I>(pawn)?;
        // A scene shows nothing later than the newest tick.
        let view = view.into().map(|view| view.min(ServerTime::new(self.clock.newest().time())));
        self.steering.as_mut().ok_or(Error::NoTickLength)?.set(pawn, value, view, &self.registry)
    }

    /// The next tick to predict, or `None` until its time has come. Call it until then in every frame, before
    /// [`Client::tick`]. Each tick sends one input for every pawn.
    ///
    /// The ticks run ahead of the server's, a few percent faster or slower than theirs, so that inputs arrive just in
    /// time. They never go back. After a pause of over 250 ms, those that the server has already run are left out.
    ///
    /// On a [local link](crate::matches::LocalLink) it gives the server's next tick. If the server often runs several
    /// between two calls, it gives that many.
    pub fn poll_tick(&mut self, now: Duration) -> Option<Tick> {
        let round_trip = self.endpoint.connection.measured_round_trip().filter(|_| self.is_connected())?;
        let remote =
            Outlook { newest_tick: self.server_tick(), arrival: self.server_time(now) + round_trip, local_due: None };
        let outlook = self.local_outlook(now).unwrap_or(remote);
        self.steering.as_mut()?.poll_tick(self.time.advance(now), outlook)
    }

    /// A pawn's input for the tick that [`Client::poll_tick`] gave last, just as the server will get it. From here on,
    /// [`Client::set_input`] is for the next tick.
    ///
    /// # Errors
    /// If this client does not own the pawn, or no tick has been run yet.
    pub fn take_input<I: Replicated>(&mut self, pawn: ObjectId) -> Result<Input<I>, Error> {
        self.check_pawn::<I>(pawn)?;
        self.steering.as_mut().ok_or(Error::NoTickLength)?.take(pawn, &self.registry)
    }

    /// A pawn's input for a tick of the last 4 s, for a replay. A tick that had none gets what the server makes of that.
    ///
    /// # Errors
    /// If the server's ticks have no length, or the type is not an input.
    pub fn past_input<I: Replicated>(&self, pawn: ObjectId, tick: Tick) -> Result<Input<I>, Error> {
        self.registry.input_index::<I>()?;
        self.steering.as_ref().ok_or(Error::NoTickLength)?.input_at(pawn, tick, &self.registry)
    }

    fn check_pawn<I: Replicated>(&self, pawn: ObjectId) -> Result<(), Error> {
        self.registry.input_index::<I>()?;
        match self.root(pawn) {
            None => Err(Error::NoSuchObject(pawn)),
            Some(root) if root != pawn => Err(Error::Subobject(pawn)),
            Some(_) if !self.owns(pawn) => Err(Error::NotOwnPawn(pawn)),
            Some(_) => Ok(()),
        }
    }

    /// The server's [`tick_length`](crate::Config::tick_length), once this client is connected.
    pub fn tick_length(&self) -> Option<Duration> {
        self.endpoint.connection.terms()?.time_code.tick_length()
    }

    /// The tick that [`Client::poll_tick`] gave last.
    pub fn predicted_tick(&self) -> Option<Tick> {
        self.steering.as_ref()?.tick()
    }

    /// How far the next predicted tick has come, from 0 to 1. Draw that far from the last tick but one to the last.
    pub fn tick_fraction(&self, now: Duration) -> f32 {
        self.steering.as_ref().and_then(|steering| steering.fraction(self.time.peek(now))).unwrap_or(1.0)
    }

    /// Fills `confirmed` with an object's state at its [known tick](Client::known_tick).
    ///
    /// # Errors
    /// If the object is not here or is not a `T`.
    pub fn confirm<T: Replicated>(&self, id: ObjectId, confirmed: &mut Confirmed<T>) -> Result<(), Error> {
        let (root, tick) = self.root(id).zip(self.known_tick(id)).ok_or(Error::NoSuchObject(id))?;
        self.inbound.mirror().copy_newest::<T>(id, &mut confirmed.state, &mut confirmed.fields, &self.registry)?;
        confirmed.tick = tick;
        confirmed.teleported = self.steering.as_ref().and_then(|steering| steering.reported(root).teleported);
        confirmed.last_missed = self.steering.as_ref().and_then(|steering| steering.last_missed(tick));
        Ok(())
    }

    /// What the server made of a key, or `None` until that is known. The answer then stays the same, and can be had until
    /// the key is 30 s old. After a [resync](crate::Server::resync), every earlier key is [gone](SpawnAnswer::Gone).
    pub fn spawn_answer(&self, key: SpawnKey) -> Option<SpawnAnswer> {
        self.steering.as_ref()?.spawn_answer(key)
    }

    /// The key with which the server spawned an object for this client, until the key is 30 s old. It comes with the
    /// object or before it, unless more than about ten keys are on their way at once.
    pub fn spawn_key_of(&self, object: ObjectId) -> Option<SpawnKey> {
        self.steering.as_ref()?.spawn_key(object)
    }
}

/// What a client sends beside blobs, as its scheduler sees it.
pub(super) struct InputFeed<'a> {
    pub(super) steering: Option<&'a mut Steering>,
    pub(super) now: Duration,
    pub(super) registry: &'a Registry,
}

impl Objects for InputFeed<'_> {
    #[inline]
    fn input_is_due(&self) -> bool {
        self.steering.as_ref().is_some_and(|steering| steering.is_due())
    }

    fn write_input(&mut self, packet: &mut Packet<'_>) {
        self.steering.iter_mut().for_each(|steering| steering.write(packet, self.now, self.registry));
    }
}
