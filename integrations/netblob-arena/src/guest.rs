//! A player's connection to a game. The player who hosts has one too.

use std::time::Duration;

use netblob::scene::SceneEvent;
use netblob::sim::Faults;
use netblob::{Client, ClientEvent};

use crate::Error;
use crate::meter::{Meter, Totals};
use crate::prediction::Prediction;
use crate::protocol::{self, ARENA, Bolt, Controls, Heard, Say, Ship, TICK};
use crate::scene::{Flying, Scene, Seen};
use crate::transport::{Transport, Weather};

const CHAT_LINES: usize = 32;
const LANDED_BOLTS: usize = 32;

/// A player in a game.
#[derive(Debug)]
pub struct Guest<T> {
    transport: T,
    client: Client,
    prediction: Prediction,
    last_sent: Duration,
    landed: Vec<Bolt>,
    chat: Vec<Heard>,
    meter: Meter,
    weather: Option<Weather>,
    predicts: bool,
}

impl<T: Transport> Guest<T> {
    /// Starts joining the game at the other end of a transport. Every `now` is on one clock of the caller's.
    pub fn new(transport: T, now: Duration) -> Self {
        Self::with_client(transport, Client::new(&ARENA, protocol::config(), now), now)
    }

    pub(crate) fn with_client(mut transport: T, client: Client, now: Duration) -> Self {
        Self {
            weather: transport.set_faults(Faults::none()).then(Weather::default),
            predicts: true,
            transport,
            client,
            prediction: Prediction::default(),
            last_sent: now,
            landed: Vec::new(),
            chat: Vec::new(),
            meter: Meter::default(),
        }
    }

    /// Does the networking. It receives on every call, and sends when a predicted tick has made an input.
    ///
    /// # Errors
    /// Once, when the connection ends.
    pub fn update(&mut self, now: Duration, controls: Controls) -> Result<(), Error> {
        self.transport.receive(now, &mut self.client)?;
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Blob { blob, .. } => self.chat.extend(blob.get::<Heard>()?),
                ClientEvent::Disconnected { reason, .. } => return Err(reason.into()),
                _ => {}
            }
        }
        let time = self.client.scene_time(now);
        while let Some(event) = self.client.poll_scene_event(time) {
            if let SceneEvent::Despawned { id, .. } = event {
                self.landed.extend(self.client.scene(time).last_state::<Bolt>(id));
            }
        }
        self.landed.drain(..self.landed.len().saturating_sub(LANDED_BOLTS));
        self.chat.drain(..self.chat.len().saturating_sub(CHAT_LINES));
        let has_input = self.prediction.update(&mut self.client, now, controls)?;
        if has_input || self.prediction.ship().is_none() || now - self.last_sent > TICK * 2 {
            self.last_sent = now;
            self.client.tick(now);
            self.transport.send(now, &mut self.client);
        }
        let stats = self.client.stats();
        self.meter.record(
            now,
            Totals { down: stats.bytes_received, up: stats.bytes_sent, wire: self.transport.wire_bytes_received() },
        );
        Ok(())
    }

    /// This player's ship after the last predicted tick, once it has arrived. That is what its controls act on.
    pub fn ship(&self) -> Option<&Ship> {
        self.prediction.ship()
    }

    /// What to draw now.
    pub fn scene(&self, now: Duration) -> Scene {
        let client = &self.client;
        let scene = client.scene(client.scene_time(now));
        let mut ships: Vec<_> = scene.all().map(|(id, ship)| Seen { ship, mine: scene.owns(id) }).collect();
        let mut bolts = Vec::new();
        let prediction = Some(&self.prediction).filter(|_| self.predicts);
        if let Some(prediction) = prediction {
            if let Some(mine) = ships.iter_mut().find(|seen| seen.mine)
                && let Some(ship) = prediction.shown_ship(client, now)
            {
                mine.ship = ship;
            }
            bolts.extend(prediction.shown_bolts(client, now));
        }
        for (id, bolt) in scene.all::<Bolt>() {
            if !prediction.is_some_and(|prediction| prediction.replaces(id)) {
                bolts.push(Flying { age: (scene.time() - bolt.fired).as_secs_f32(), bolt });
            }
        }
        ships.sort_by(|a, b| b.ship.score.cmp(&a.ship.score).then(a.ship.name.cmp(&b.ship.name)));
        Scene {
            time: scene.time(),
            ships,
            bolts,
            landed: self.landed.clone(),
            chat: self.chat.clone(),
            meter: self.meter.clone(),
            stats: client.stats(),
            weather: self.weather,
            predicts: self.predicts,
            corrections: self.prediction.corrections(),
        }
    }

    /// Sends a line to everyone.
    ///
    /// # Errors
    /// If it is over [`MAX_LINE`](protocol::MAX_LINE), or the connection has ended.
    pub fn say(&mut self, text: &str) -> Result<(), Error> {
        Ok(self.client.send(&Say(text.to_owned()))?)
    }

    /// Puts faults on this player's link, in both directions.
    pub fn set_weather(&mut self, weather: Weather) {
        let faults = Faults::none().loss(f64::from(weather.loss) / 100.0).delay(weather.delay / 2);
        self.weather = self.transport.set_faults(faults).then_some(weather);
    }

    /// The faults on the link, unless it can have none.
    pub fn weather(&self) -> Option<Weather> {
        self.weather
    }

    /// Chooses whether this player's ship is drawn where it is predicted, or in the past like the others.
    pub fn set_prediction(&mut self, on: bool) {
        self.predicts = on;
    }

    /// Whether this player's ship is predicted.
    pub fn predicts(&self) -> bool {
        self.predicts
    }

    /// Tells the host goodbye.
    pub fn leave(mut self, now: Duration) {
        self.client.disconnect();
        self.transport.send(now, &mut self.client);
    }
}
