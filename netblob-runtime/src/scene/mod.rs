//! The world as it was at one time on the server's clock, and the events that go with it.
//!
//! Turn it on with [`Config::scenes`](crate::Config::scenes), and start from [`Client::scene`](crate::Client::scene).

mod delay;
mod event;
mod playback;
mod timeline;

use std::fmt;
use std::time::Duration;

use netblob_core::{NetRef, NetTypeId, ObjectId, Replicated};

pub use event::SceneEvent;
pub(crate) use playback::Playback;

use crate::registry::Registry;
use crate::replication::{Life, Mirror};
use crate::tick::{Clock, Moment, ServerTime, Tick, nanos};

/// Moves the `interpolate` fields of `value` a fraction of the way to those of `to`, as a scene does between two ticks.
/// Angles and rotations turn the shorter way. A fraction outside 0 to 1 goes on past the ends.
pub fn blend<T: Replicated>(value: &mut T, to: &T, fraction: f32) {
    netblob_core::internal::blend(value, to, fraction);
}

/// How well a scene knows one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fidelity {
    /// It has the state that the server published at the scene's tick, with its `interpolate` fields on their way to the
    /// next one.
    Exact,
    /// The states around the scene's time were lost or never sent, so it is made from earlier and later ones.
    Bridged,
    /// Its [known tick](crate::Client::known_tick) has not reached the scene's time. It holds its last state, or is
    /// [extrapolated](Scene::extrapolate) from it.
    Late,
}

/// The objects that existed at one time, with every field as of that time.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    mirror: &'a Mirror,
    registry: &'a Registry,
    playback: Option<&'a Playback>,
    /// In nanoseconds: the time that was asked for, and the one that is shown.
    asked: u64,
    shown: u64,
    moment: Moment,
    extrapolation: Duration,
}

impl<'a> Scene<'a> {
    /// Without a `playback` there is no past, so it shows the `newest` tick.
    pub(crate) fn new(
        time: ServerTime,
        newest: Clock,
        playback: Option<&'a Playback>,
        mirror: &'a Mirror,
        registry: &'a Registry,
    ) -> Self {
        let (shown, moment) = playback.map_or((newest.nanos, Moment::at(newest.tick)), |it| it.locate(time));
        Self { mirror, registry, playback, asked: nanos(time.get()), shown, moment, extrapolation: Duration::ZERO }
    }

    /// Lets [late](Fidelity::Late) objects go on for at most this long. Each `interpolate` field with a `rate` moves by
    /// it, and the others hold.
    #[must_use]
    pub fn extrapolate(self, at_most: Duration) -> Self {
        Self { extrapolation: at_most, ..self }
    }

    /// The time that it shows.
    pub fn time(&self) -> ServerTime {
        ServerTime::new(Duration::from_nanos(self.shown))
    }

    /// The last tick at or before its time.
    pub fn tick(&self) -> Tick {
        self.moment.tick
    }

    /// Whether the time that was asked for lies before the [history](crate::Config::scene_delay) or after the newest
    /// tick, so that it shows the nearest one.
    pub fn is_clamped(&self) -> bool {
        self.asked != self.shown
    }

    /// Its objects and subobjects, in no particular order.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.mirror.ids_at(self.tick())
    }

    /// Every `T` in it, in no particular order.
    pub fn all<T: Replicated>(&self) -> impl Iterator<Item = (ObjectId, T)> + use<'a, T> {
        let scene = *self;
        self.objects().filter_map(move |id| Some((id, scene.get(id)?)))
    }

    /// An object, if it is in the scene and is a `T`.
    pub fn get<T: Replicated>(&self, id: ObjectId) -> Option<T> {
        let life = self.life(id)?;
        let plan = &self.registry.objects.get(life.kind).filter(|kind| kind.is::<T>())?.plan;
        match self.seconds_to_extrapolate(life) {
            Some(seconds) => life.versions.newest().extrapolate(plan, seconds).ok(),
            None => life.versions.read(self.moment, plan).ok(),
        }
    }

    fn seconds_to_extrapolate(&self, life: Life<'_>) -> Option<f64> {
        let playback = self.playback.filter(|_| !self.extrapolation.is_zero() && life.known <= self.tick())?;
        let overdue = Duration::from_nanos(self.asked.checked_sub(playback.timeline.nanos_of(life.known))?);
        Some(overdue.min(self.extrapolation).as_secs_f64())
    }

    /// The state in which an object left, if that was before the scene's time. It is kept for the length of the
    /// [history](crate::Config::scene_delay) from when the despawn arrived, however late that was.
    pub fn last_state<T: Replicated>(&self, id: ObjectId) -> Option<T> {
        let life = self.mirror.life_ended_by(id, self.tick())?;
        let plan = &self.registry.objects.get(life.kind).filter(|kind| kind.is::<T>())?.plan;
        life.versions.newest().restore(plan).ok()
    }

    /// How well it knows an object, if that is in it.
    pub fn fidelity(&self, id: ObjectId) -> Option<Fidelity> {
        let life = self.life(id)?;
        let kind = &self.registry.objects[life.kind];
        let needed = if kind.interpolates { self.moment.next_tick() } else { self.tick() };
        Some(if life.known < needed || self.asked > self.shown {
            Fidelity::Late
        } else if life.versions.is_guess(self.moment, &kind.plan) {
            Fidelity::Bridged
        } else {
            Fidelity::Exact
        })
    }

    /// An object's type, to compare with a type's `OBJECT_ID`.
    pub fn kind(&self, id: ObjectId) -> Option<NetTypeId> {
        self.life(id).map(|life| self.registry.objects[life.kind].id)
    }

    /// A subobject's root, or a root itself.
    pub fn root(&self, id: ObjectId) -> Option<ObjectId> {
        self.life(id).map(|life| life.root)
    }

    /// Whether this client owned an object at the scene's time.
    pub fn owns(&self, id: ObjectId) -> bool {
        self.life(id).is_some_and(|life| life.versions.at(self.tick()).view.is_owner())
    }

    /// The object that a reference names, if it is in the scene.
    pub fn resolve(&self, reference: NetRef) -> Option<ObjectId> {
        reference.id().filter(|&id| self.life(id).is_some())
    }

    fn life(&self, id: ObjectId) -> Option<Life<'a>> {
        self.mirror.life_at(id, self.tick())
    }
}

impl fmt::Debug for Scene<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("time", &self.time()).field("tick", &self.tick()).finish_non_exhaustive()
    }
}
