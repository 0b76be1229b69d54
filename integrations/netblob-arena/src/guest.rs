//! A player's connection to a game. The player who hosts has one too.

use std::net::ToSocketAddrs;
use std::time::{Duration, Instant};

use netblob::scene::SceneEvent;
use netblob::sim::Faults;
use netblob::{Client, ClientEvent, ServerTime, Stats};
use netblob_quic::{Fingerprint, QuicClient, Trust};

use crate::Error;
use crate::meter::Meter;
use crate::protocol::{self, ARENA, Bolt, Controls, Heard, Say, Ship, TICK};

const CHAT_LINES: usize = 32;
const LANDED_BOLTS: usize = 32;

/// The faults that the player has added to the link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weather {
    /// The share of datagrams lost in each direction, in percent.
    pub loss: u8,
    /// What is added to the round trip.
    pub delay: Duration,
}

/// A ship as it is to be drawn.
#[derive(Debug)]
pub struct Seen {
    /// Its state at the scene's time.
    pub ship: Ship,
    /// Whether it is this player's.
    pub mine: bool,
}

/// All that a frame shows. The field is at one time on the host's clock, a little in the past.
#[derive(Debug)]
pub struct Scene {
    /// That time.
    pub time: ServerTime,
    /// The ships, with the best score first.
    pub ships: Vec<Seen>,
    /// The bolts in flight.
    pub bolts: Vec<Bolt>,
    /// The latest bolts to have landed.
    pub landed: Vec<Bolt>,
    /// The latest lines of chat, oldest first.
    pub chat: Vec<Heard>,
    /// The recent traffic.
    pub meter: Meter,
    /// netblob's counters.
    pub stats: Stats,
    /// The faults on the link.
    pub weather: Weather,
}

impl Scene {
    /// This player's ship, once it has arrived.
    pub fn mine(&self) -> Option<&Ship> {
        self.ships.iter().find(|seen| seen.mine).map(|seen| &seen.ship)
    }
}

/// A player in a game.
#[derive(Debug)]
pub struct Guest {
    quic: QuicClient,
    client: Client,
    start: Instant,
    next_send: Duration,
    /// A tap on the trigger between two sends still counts.
    fired: bool,
    landed: Vec<Bolt>,
    chat: Vec<Heard>,
    meter: Meter,
    weather: Weather,
}

impl Guest {
    /// Starts joining the game of the host that has this fingerprint.
    pub fn join(host: impl ToSocketAddrs, fingerprint: Fingerprint, name: &str) -> Result<Self, Error> {
        Ok(Self {
            quic: QuicClient::connect(host, &Trust::fingerprint(fingerprint), name)?,
            client: Client::new(&ARENA, protocol::config(), Duration::ZERO),
            start: Instant::now(),
            next_send: Duration::ZERO,
            fired: false,
            landed: Vec::new(),
            chat: Vec::new(),
            meter: Meter::default(),
            weather: Weather::default(),
        })
    }

    /// Does the networking. It receives on every call, and sends at the host's tick rate.
    ///
    /// # Errors
    /// Once, when the connection ends.
    pub fn update(&mut self, controls: Controls) -> Result<(), Error> {
        let now = self.start.elapsed();
        self.quic.receive(now, &mut self.client)?;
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
        self.fired |= controls.fire;
        if now >= self.next_send {
            self.next_send = now.max(self.next_send + TICK);
            let fire = std::mem::take(&mut self.fired);
            if self.client.is_connected() {
                self.client.send(&Controls { fire, ..controls })?;
            }
            self.client.tick(now);
            self.quic.send(&mut self.client);
        }
        let stats = self.client.stats();
        self.meter.record(now, [stats.bytes_received, stats.bytes_sent, self.quic.wire_stats().bytes_received]);
        Ok(())
    }

    /// What to draw now.
    pub fn scene(&self) -> Scene {
        let client = &self.client;
        let scene = client.scene(client.scene_time(self.start.elapsed()));
        let mut ships: Vec<_> = scene.all().map(|(id, ship)| Seen { ship, mine: scene.owns(id) }).collect();
        ships.sort_by(|a, b| b.ship.score.cmp(&a.ship.score).then(a.ship.name.cmp(&b.ship.name)));
        Scene {
            time: scene.time(),
            ships,
            bolts: scene.all().map(|(_, bolt)| bolt).collect(),
            landed: self.landed.clone(),
            chat: self.chat.clone(),
            meter: self.meter.clone(),
            stats: client.stats(),
            weather: self.weather,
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
        self.weather = weather;
        self.quic.set_faults(Faults::none().loss(f64::from(weather.loss) / 100.0).delay(weather.delay / 2));
    }

    /// The faults on the link.
    pub fn weather(&self) -> Weather {
        self.weather
    }

    /// Tells the host goodbye.
    pub fn leave(mut self) {
        self.quic.shutdown(&mut self.client);
    }
}
