//! The rules, as the host runs them: ships fly, shoot, are wrecked and return. It knows no transport.

use std::time::Duration;

use glam::Vec2;
use netblob::input::Input;
use netblob::{ConnectionId, Error, Object, Server, ServerTime, To};

use super::bot::Bot;
use crate::field::{self, SHIP_RADIUS};
use crate::flight::BOLT_STEP;
use crate::protocol::{self, Bolt, Controls, FULL_HEALTH, Heard, Paint, Ship};

const RESPAWN: Duration = Duration::from_millis(2500);

/// A player may say five lines at once, and then one in this time.
const CHAT_PACE: Duration = Duration::from_millis(500);

enum Mind {
    Player { id: ConnectionId, chat_clock: Duration },
    Bot(Bot),
}

struct Pilot {
    object: Object<Ship>,
    ship: Ship,
    mind: Mind,
}

struct Shot {
    object: Object<Bolt>,
    bolt: Bolt,
    shooter: Object<Ship>,
    flown: f32,
}

pub(crate) struct World {
    pilots: Vec<Pilot>,
    shots: Vec<Shot>,
    random: fastrand::Rng,
}

impl World {
    pub(crate) fn new(server: &mut Server, bots: usize) -> Result<Self, Error> {
        let mut world = Self { pilots: Vec::new(), shots: Vec::new(), random: fastrand::Rng::with_seed(7) };
        for name in Bot::NAMES.into_iter().take(bots) {
            world.add(server, name, Mind::Bot(Bot::default()))?;
        }
        Ok(world)
    }

    fn add(&mut self, server: &mut Server, name: &str, mind: Mind) -> Result<&Pilot, Error> {
        let wearers = |paint: &Paint| self.pilots.iter().filter(|pilot| pilot.ship.paint == *paint).count();
        let ship = Ship {
            name: name.to_owned(),
            paint: (0..8).map(Paint).min_by_key(wearers).unwrap_or(Paint(0)),
            position: field::random_place(&mut self.random).into(),
            velocity: [0.0; 2],
            heading: 0.0,
            reload: 0,
            health: FULL_HEALTH,
            score: 0,
            wrecked: None,
        };
        let object = server.spawn(&ship)?;
        Ok(self.pilots.push_mut(Pilot { object, ship, mind }))
    }

    pub(crate) fn ships(&self) -> impl Iterator<Item = &Ship> {
        self.pilots.iter().map(|pilot| &pilot.ship)
    }

    /// The name in a player's token, or the reason to refuse it.
    pub(crate) fn check_name(&self, token: &[u8]) -> Result<String, String> {
        let name = protocol::check_name(token)?;
        if self.ships().any(|ship| ship.name == name) { Err("that name is taken".into()) } else { Ok(name.into()) }
    }

    pub(crate) fn join(&mut self, server: &mut Server, id: ConnectionId, name: &str) -> Result<(), Error> {
        let pilot = self.add(server, name, Mind::Player { id, chat_clock: Duration::ZERO })?;
        server.set_owner(pilot.object, id)?;
        server.send(To::All, &pilot.line(false, "joins".into()))
    }

    pub(crate) fn leave(&mut self, server: &mut Server, id: ConnectionId) -> Result<(), Error> {
        let Some(pilot) = self.pilots.extract_if(.., |pilot| pilot.is(id)).next() else { return Ok(()) };
        server.despawn(pilot.object)?;
        server.send(To::All, &pilot.line(false, "leaves".into()))
    }

    /// Passes a line on to everyone, unless its speaker floods the chat, which would fill everyone's queue.
    pub(crate) fn say(
        &mut self,
        server: &mut Server,
        now: Duration,
        id: ConnectionId,
        text: &str,
    ) -> Result<(), Error> {
        let Some(pilot) = self.pilots.iter_mut().find(|pilot| pilot.is(id)) else { return Ok(()) };
        let Mind::Player { chat_clock, .. } = &mut pilot.mind else { return Ok(()) };
        if *chat_clock > now + CHAT_PACE * 4 {
            // This fails only for the one who floods.
            let _ = server.send(To::One(id), &pilot.line(false, "types too fast to be heard".into()));
            return Ok(());
        }
        *chat_clock = now.max(*chat_clock) + CHAT_PACE;
        server.send(To::All, &pilot.line(true, text.replace(char::is_control, " ")))
    }

    /// Runs one tick, and gives the server the outcome.
    pub(crate) fn step(&mut self, server: &mut Server) -> Result<(), Error> {
        let now = protocol::time_of(server.current_tick() + 1);
        let targets: Vec<_> = self.pilots.iter().filter(|pilot| pilot.flies()).map(Pilot::position).collect();
        for pilot in &mut self.pilots {
            if let Mind::Bot(bot) = &mut pilot.mind {
                server.supply_input(pilot.object, &bot.steer(&pilot.ship, &targets, &mut self.random))?;
            }
            while let Some(late) = server.take_late_press(pilot.object)? {
                self.shots.extend(pilot.act(server, &late, Ship::shoot)?);
            }
            let input = server.take_input(pilot.object)?;
            self.shots.extend(pilot.act(server, &input, Ship::step)?);
            if pilot.ship.wrecked.is_some_and(|wrecked| now - wrecked > RESPAWN) {
                pilot.respawn(server, &mut self.random)?;
            }
        }
        for shot in &mut self.shots {
            shot.fly(&mut self.pilots, now);
            server.sync(shot.object, &shot.bolt)?;
        }
        for spent in self.shots.extract_if(.., |shot| shot.bolt.flight.is_some()) {
            server.despawn(spent.object)?;
        }
        self.pilots.iter().try_for_each(|pilot| server.sync(pilot.object, &pilot.ship))
    }
}

impl Pilot {
    fn is(&self, connection: ConnectionId) -> bool {
        matches!(self.mind, Mind::Player { id, .. } if id == connection)
    }

    fn flies(&self) -> bool {
        self.ship.wrecked.is_none()
    }

    fn position(&self) -> Vec2 {
        self.ship.position.into()
    }

    fn line(&self, spoken: bool, text: String) -> Heard {
        Heard { name: self.ship.name.clone(), paint: self.ship.paint, spoken, text }
    }

    /// Applies a rule to the ship. A bolt that comes of it takes the place of the one that its guest has predicted.
    fn act(
        &mut self,
        server: &mut Server,
        input: &Input<Controls>,
        rule: fn(&mut Ship, &Input<Controls>) -> Option<Bolt>,
    ) -> Result<Option<Shot>, Error> {
        let Some(bolt) = rule(&mut self.ship, input) else { return Ok(None) };
        let object = server.spawn_predicted(&bolt, input.spawn_key(0))?;
        Ok(Some(Shot { object, bolt, shooter: self.object, flown: 0.0 }))
    }

    fn respawn(&mut self, server: &mut Server, random: &mut fastrand::Rng) -> Result<(), Error> {
        (self.ship.health, self.ship.wrecked) = (FULL_HEALTH, None);
        self.ship.position = field::random_place(random).into();
        server.teleport(self.object)
    }

    /// Says whether the hit wrecked the ship.
    fn take_hit(&mut self, now: ServerTime) -> bool {
        self.ship.health -= 1;
        if self.ship.health == 0 {
            (self.ship.wrecked, self.ship.velocity) = (Some(now), [0.0; 2]);
        }
        !self.flies()
    }
}

impl Shot {
    fn fly(&mut self, pilots: &mut [Pilot], now: ServerTime) {
        while self.bolt.flight.is_none() && self.flown + BOLT_STEP <= (now - self.bolt.fired).as_secs_f32() {
            self.flown += BOLT_STEP;
            let here = self.bolt.position(self.flown);
            let in_the_way = |pilot: &Pilot| pilot.flies() && pilot.position().distance(here) < SHIP_RADIUS;
            let victim = pilots.iter_mut().find(|pilot| pilot.object != self.shooter && in_the_way(pilot));
            if victim.is_some() || field::nearest_free(here, 0.0) != here {
                self.bolt.flight = Some(self.flown);
            }
            if victim.is_some_and(|victim| victim.take_hit(now))
                && let Some(shooter) = pilots.iter_mut().find(|pilot| pilot.object == self.shooter)
            {
                shooter.ship.score += 1;
            }
        }
    }
}
