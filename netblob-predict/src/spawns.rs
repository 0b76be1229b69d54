//! Objects that a client spawns before the server has.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;
use std::vec::Drain;

use netblob_core::{ObjectId, Replicated};
use netblob_runtime::input::{SpawnAnswer, SpawnKey};
use netblob_runtime::{Client, Error, ServerTime, Tick};

use crate::solo::Solo;
use crate::{Correction, Predicted, Settings};

/// The `T`s that this client's input has spawned, such as its rockets. Each appears at once, is matched with the server's
/// by its key, and stays on the predicted timeline for all its life, so it never jumps back.
///
/// The server spawns them with [`spawn_predicted`](netblob_runtime::Server::spawn_predicted), and both ends step them
/// from the tick after their key's.
pub struct Spawns<T: Clone> {
    settings: Settings,
    objects: BTreeMap<SpawnKey, Solo<T>>,
    /// The server's objects that have had a copy here, and the tick at which each was seen to be gone.
    matched: BTreeMap<ObjectId, Option<Tick>>,
    events: Vec<SpawnEvent>,
}

/// What [`Spawns::reconcile`] has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a rollback allocates nothing")]
pub enum SpawnEvent {
    /// The server's one answer to a key. Unless it is `Spawned`, the client's copy has been removed.
    #[non_exhaustive]
    Answered {
        /// The key.
        key: SpawnKey,
        /// The answer.
        answer: SpawnAnswer,
    },
    /// The server's object has left this client, so the copy has been removed.
    #[non_exhaustive]
    Despawned {
        /// Its key.
        key: SpawnKey,
        /// The object.
        id: ObjectId,
    },
    /// A copy was wrong, and has been corrected.
    #[non_exhaustive]
    Corrected {
        /// Its key.
        key: SpawnKey,
        /// What was wrong.
        correction: Correction,
    },
}

impl<T: Replicated + Clone> Spawns<T> {
    /// None yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, objects: BTreeMap::new(), matched: BTreeMap::new(), events: Vec::new() }
    }

    /// Adds an object as it is after its key's tick. A key that is in use keeps its object.
    ///
    /// # Errors
    /// If the server's ticks have no length.
    pub fn spawn(&mut self, client: &Client, key: SpawnKey, value: T) -> Result<(), Error> {
        let predicted = Predicted::unconfirmed(client, key.tick(), value, self.settings)?;
        self.objects.entry(key).or_insert_with(|| Solo::new(predicted, self.settings));
        Ok(())
    }

    /// Predicts the tick that [`Client::poll_tick`] has just given, for the objects that were spawned before it.
    pub fn advance(&mut self, tick: Tick, mut step: impl FnMut(&mut T, Tick)) {
        let behind = self.objects.values_mut().filter(|object| object.predicted.tick() < tick);
        behind.for_each(|object| object.advance(tick, |value| step(value, tick)));
    }

    /// Takes in the server's answers, removes what is refused or gone, and corrects the rest by running `step` again.
    /// Call it in every frame, before [`Client::poll_tick`].
    ///
    /// # Errors
    /// If the server's object is not a `T`, in which case the copy is removed, or a copy was outside the type's
    /// declaration. The others are dealt with all the same, and their events come with the next call.
    pub fn reconcile(
        &mut self,
        client: &Client,
        mut step: impl FnMut(&mut T, Tick),
    ) -> Result<Drain<'_, SpawnEvent>, Error> {
        let mut first_error = None;
        self.objects.retain(|&key, object| {
            if object.predicted.id().is_none()
                && let Some(answer) = client.spawn_answer(key)
            {
                self.events.push(SpawnEvent::Answered { key, answer });
                let SpawnAnswer::Spawned(id) = answer else { return false };
                object.predicted.set_id(id);
                self.matched.insert(id, None);
            }
            match object.reconcile(client, |value, tick| {
                step(value, tick);
                Ok(())
            }) {
                Ok(correction) => {
                    self.events.extend(correction.map(|correction| SpawnEvent::Corrected { key, correction }))
                }
                Err(Error::NoSuchObject(id)) => {
                    self.events.push(SpawnEvent::Despawned { key, id });
                    self.matched.insert(id, Some(client.server_tick()));
                    return false;
                }
                Err(error @ Error::WrongType { object, .. }) => {
                    self.matched.remove(&object);
                    first_error.get_or_insert(error);
                    return false;
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
            true
        });
        let oldest_scene = client.scene(ServerTime::default()).tick();
        self.matched.retain(|_, gone| gone.is_none_or(|tick| tick > oldest_scene));
        match first_error {
            Some(error) => Err(error),
            None => Ok(self.events.drain(..)),
        }
    }

    /// Each object after the last predicted tick, oldest first.
    pub fn values(&self) -> impl Iterator<Item = (SpawnKey, &T)> {
        self.objects.iter().map(|(&key, object)| (key, object.predicted.value()))
    }

    /// Each object to draw, oldest first.
    pub fn shown(&self, client: &Client, now: Duration) -> impl Iterator<Item = (SpawnKey, T)> {
        self.objects.iter().map(move |(&key, object)| (key, object.predicted.shown(client, now)))
    }

    /// Whether one of the server's objects is drawn from here, and so is to be left out of the scene.
    pub fn replaces(&self, id: ObjectId) -> bool {
        self.matched.contains_key(&id)
    }
}

impl<T: Replicated + Clone> Default for Spawns<T> {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl<T: Clone> fmt::Debug for Spawns<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.objects.keys()).finish()
    }
}
