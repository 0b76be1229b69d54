//! One object's predicted ticks, and the server's word on them.

use std::fmt;
use std::time::Duration;

use netblob_core::{ObjectId, Replicated};
use netblob_runtime::input::{Comparison, Confirmed};
use netblob_runtime::scene::blend;
use netblob_runtime::{Client, Error, Tick};

use crate::fade::Fade;
use crate::{Cause, Correction, History, Replay, Settings};

/// What one object was predicted to be after each recent tick. The game keeps and steps its own copy, and
/// [records](Predicted::record) it here. A [`Rollback`](crate::Rollback) compares it with the server's.
///
/// Its `skip` fields roll back from what was recorded, and no replay fires a notify.
pub struct Predicted<T> {
    /// `None` for a spawn that the server has not confirmed.
    id: Option<ObjectId>,
    history: History<T>,
    confirmed: Confirmed<T>,
    /// `confirmed` is of a tick that has not been predicted yet, and waits for it.
    is_early: bool,
    /// The tick of the last comparison, and where in the history that one's state belongs.
    compared: Tick,
    confirmed_at: Option<Tick>,
    /// The oldest tick from which the history has to be made anew.
    wrong_at: Option<Tick>,
    /// Ticks were left out, or never run, so a difference is nobody's fault.
    has_gap: bool,
    has_jumped: bool,
    /// While ticks are run again: whether they must come out as before.
    is_checking: bool,
    check: Option<Box<Confirmed<T>>>,
    fade: Option<Fade<T>>,
    /// In ticks.
    half_life: f32,
}

impl<T: Replicated + Clone> Predicted<T> {
    /// Starts from the newest state that the client knows of an object. The next replay brings it up to date.
    ///
    /// # Errors
    /// If the object is not here or is not a `T`, or the server's ticks have no length.
    pub fn new(client: &Client, id: ObjectId, settings: Settings) -> Result<Self, Error> {
        let tick = client.known_tick(id).ok_or(Error::NoSuchObject(id))?;
        let predicted = Self::unconfirmed(client, tick, client.try_get(id)?, settings)?;
        Ok(Self { id: Some(id), has_gap: client.predicted_tick() > Some(tick), ..predicted })
    }

    /// Starts from an object that the client has spawned by itself, as it is after `tick`. It is compared with nothing
    /// until it is given the server's [ID](Predicted::set_id).
    ///
    /// # Errors
    /// If the server's ticks have no length.
    pub fn unconfirmed(client: &Client, tick: Tick, value: T, settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            id: None,
            half_life: settings.fade.div_duration_f32(client.tick_length().ok_or(Error::NoTickLength)?),
            history: History::new(tick, value, settings),
            confirmed: Confirmed::new(),
            is_early: false,
            compared: tick - 1,
            confirmed_at: None,
            wrong_at: None,
            has_gap: false,
            has_jumped: false,
            is_checking: false,
            check: settings.check.then(Box::default),
            fade: None,
        })
    }

    /// The object, unless it is [unconfirmed](Predicted::unconfirmed).
    pub fn id(&self) -> Option<ObjectId> {
        self.id
    }

    /// Names the object that the server has spawned for it.
    pub fn set_id(&mut self, id: ObjectId) {
        self.id = Some(id);
    }

    /// The last tick that was recorded.
    pub fn tick(&self) -> Tick {
        self.history.newest_tick()
    }

    /// The object after that tick.
    pub fn value(&self) -> &T {
        self.history.newest()
    }

    /// The object to draw: on its way to the last tick from the one before, with what is left of the last correction.
    /// Only `interpolate` fields differ from [`Predicted::value`].
    pub fn shown(&self, client: &Client, now: Duration) -> T {
        let (mut value, before, fraction) = (self.value().clone(), self.tick() - 1, client.tick_fraction(now));
        blend(&mut value, self.history.get(before), 1.0 - fraction);
        self.fade.iter().for_each(|fade| fade.add_to(&mut value, before, fraction));
        value
    }

    /// Goes back to the start of a replay, and gives the object as it was then. One that did not exist yet stands at its
    /// first state until its tick comes.
    pub fn rewind(&mut self, replay: Replay) -> &T {
        self.is_checking = replay.is_check;
        if !replay.is_check {
            self.begin_fade();
            self.fade.take_if(|_| self.has_jumped || self.has_gap);
            (self.has_gap, self.has_jumped) = (false, false);
        }
        self.history.get(replay.start())
    }

    /// Keeps the object after a tick, be that new or run again. If the server's state of that tick is known, `value` gets
    /// that. Only the [check mode](Settings::check) returns a correction.
    pub fn record(&mut self, tick: Tick, value: &mut T) -> Option<Correction> {
        if tick <= self.history.oldest_tick() {
            value.clone_from(self.history.get(tick));
            return None;
        }
        if tick - self.tick() > 1 {
            self.has_gap = true;
            self.mark_wrong(self.tick());
        }
        if self.confirmed_at == Some(tick) {
            // A prediction outside its declaration is overwritten too.
            _ = self.confirmed.correct(value);
        }
        let correction = if self.is_checking && tick <= self.tick() { self.check_step(tick, value) } else { None };
        if let Some(fade) = self.fade.as_mut().filter(|fade| fade.since + 1 == tick) {
            fade.corrected.clone_from(value);
        }
        self.history.record(tick, value);
        correction
    }

    fn check_step(&mut self, tick: Tick, again: &T) -> Option<Correction> {
        let check = self.check.as_mut()?;
        check.set(tick, again).ok()?;
        let (Comparison::WithinStep(difference) | Comparison::Differs(difference)) =
            check.compare(self.history.get(tick)).ok()?
        else {
            return None;
        };
        // The later ticks follow from this one.
        self.is_checking = false;
        Some(Correction { object: self.id?, tick, difference, cause: Cause::NotReproduced })
    }

    /// Notes what is on the screen, before the last tick changes. A second call for one tick changes nothing.
    fn begin_fade(&mut self) {
        let since = self.tick() - 1;
        if self.half_life <= 0.0 || self.fade.as_ref().is_some_and(|fade| fade.since == since) {
            return;
        }
        let (mut drawn, corrected) = (self.value().clone(), self.value().clone());
        self.fade.iter().for_each(|fade| fade.add_to(&mut drawn, since, 0.0));
        self.fade = Some(Fade { drawn, corrected, since, half_life: self.half_life });
    }

    fn mark_wrong(&mut self, tick: Tick) {
        self.wrong_at = Some(self.wrong_at.map_or(tick, |other| other.min(tick)));
    }

    pub(crate) fn compared_tick(&self) -> Tick {
        self.compared
    }

    /// The tick to replay from. An object that is behind the client's ticks needs a replay too.
    pub(crate) fn take_wrong_tick(&mut self, client: &Client) -> Option<Tick> {
        let predicted = client.predicted_tick()?;
        if self.tick() < predicted {
            self.mark_wrong(self.tick());
        }
        self.wrong_at.take()
    }

    pub(crate) fn compare(&mut self, client: &Client) -> Result<Option<Correction>, Error> {
        let Some(id) = self.id else { return Ok(None) };
        let known = client.known_tick(id).ok_or(Error::NoSuchObject(id))?;
        let early = if self.is_early { self.compare_confirmed(id)? } else { None };
        if self.is_early || known <= self.compared {
            return Ok(early);
        }
        client.confirm(id, &mut self.confirmed)?;
        // A replay from the early tick would overwrite this one's comparison, so it waits for the next frame.
        (self.is_early, self.confirmed_at) = (true, None);
        if self.wrong_at.is_some() && !self.has_gap { Ok(early) } else { Ok(early.or(self.compare_confirmed(id)?)) }
    }

    fn compare_confirmed(&mut self, object: ObjectId) -> Result<Option<Correction>, Error> {
        let tick = self.confirmed.tick();
        self.is_early = tick > self.tick();
        if self.is_early {
            return Ok(None);
        }
        let (before, at) = (std::mem::replace(&mut self.compared, tick), tick.max(self.history.oldest_tick()));
        self.confirmed_at = Some(at);
        if let Ok(Comparison::Equal) = self.confirmed.compare(self.history.get(at)) {
            return Ok(None);
        }
        self.mark_wrong(at);
        self.begin_fade();
        let comparison = self.confirmed.correct(self.history.get_mut(at));
        if let Some(fade) = &mut self.fade {
            fade.corrected.clone_from(self.history.newest());
        }
        let is_news = |tick: Option<Tick>| tick.is_some_and(|tick| tick > before);
        self.has_jumped |= is_news(self.confirmed.teleported());
        let cause = match (self.has_jumped, is_news(self.confirmed.last_missed())) {
            (true, _) => Cause::Teleport,
            (false, true) => Cause::MissedInput,
            (false, false) => Cause::Server,
        };
        Ok(match comparison? {
            Comparison::Differs(difference) if at == tick && !self.has_gap => {
                Some(Correction { object, tick, difference, cause })
            }
            _ => None,
        })
    }
}

impl<T: Clone> fmt::Debug for Predicted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predicted")
            .field("id", &self.id)
            .field("tick", &self.history.newest_tick())
            .finish_non_exhaustive()
    }
}
