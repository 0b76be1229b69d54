//! A player's own ship and bolts, ahead of the host, so that the keys act at once.

use std::time::Duration;

use netblob::predict::{Pawn, Settings, Spawns};
use netblob::{Client, Error, ObjectId};

use crate::protocol::{self, Bolt, Controls, Ship, TICK};
use crate::scene::Flying;

#[derive(Debug, Default)]
pub(crate) struct Prediction {
    ship: Option<Pawn<Ship, Controls>>,
    /// A bolt's state is its start, so there is nothing to step.
    bolts: Spawns<Bolt>,
    corrections: u32,
}

impl Prediction {
    /// Takes in the host's newest state, and runs the ticks that are due. Says whether there were any.
    pub(crate) fn update(&mut self, client: &mut Client, now: Duration, controls: Controls) -> Result<bool, Error> {
        self.bolts.reconcile(client, |_, _| {})?;
        let Some(ship) = Pawn::follow(&mut self.ship, client, Settings::default())? else { return Ok(false) };
        self.corrections += u32::from(ship.reconcile(client, Ship::step)?.is_some());
        client.set_input(ship.id(), &controls, None)?;
        let mut has_advanced = false;
        while let Some(tick) = client.poll_tick(now) {
            has_advanced = true;
            self.bolts.advance(tick, |_, _| {});
            if let (Some(bolt), key) = ship.advance(client, |ship, input| (ship.step(input), input.spawn_key(0)))? {
                self.bolts.spawn(client, key, bolt)?;
            }
        }
        Ok(has_advanced)
    }

    pub(crate) fn ship(&self) -> Option<&Ship> {
        self.ship.as_ref().map(Pawn::value)
    }

    pub(crate) fn shown_ship(&self, client: &Client, now: Duration) -> Option<Ship> {
        self.ship.as_ref().map(|ship| ship.shown(client, now))
    }

    /// Walls and pillars stop them at once. A hit on a ship is for the host to tell.
    pub(crate) fn shown_bolts(&self, client: &Client, now: Duration) -> impl Iterator<Item = Flying> {
        let last_tick = protocol::time_of(client.predicted_tick().unwrap_or_default());
        let time = last_tick - TICK.mul_f32(1.0 - client.tick_fraction(now));
        let bolts = self.bolts.values().map(|(_, bolt)| bolt).filter(move |bolt| bolt.fired <= time);
        let flying = bolts.map(move |bolt| Flying { bolt: bolt.clone(), age: (time - bolt.fired).as_secs_f32() });
        flying.filter(|flying| !flying.bolt.is_stopped(flying.age))
    }

    /// Whether one of the host's bolts is drawn from here.
    pub(crate) fn replaces(&self, id: ObjectId) -> bool {
        self.bolts.replaces(id)
    }

    pub(crate) fn corrections(&self) -> u32 {
        self.corrections
    }
}
