//! The two plugins, which put the parts together.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::{Config, Server};

use crate::app::NetApp;
use crate::client::{self, NetClient};
use crate::host;
use crate::mapping::SharedId;
use crate::predict;
use crate::server::{self, NetServer, Pace};
use crate::setup::{Registry, SharedPlugin};

type Installer = Box<dyn Fn(&mut App) + Send + Sync>;

/// Replicates the entities that have [`Replicate`](crate::Replicate) to the sessions that have
/// [`ClientLink`](crate::ClientLink).
#[must_use]
pub struct ServerPlugin {
    config: Config,
    tick_interval: Duration,
    positions: Installer,
    is_running: bool,
}

impl Default for ServerPlugin {
    fn default() -> Self {
        let (tick_interval, positions) = (Duration::from_secs(1) / 30, Box::new(server::install_no_positions));
        Self { config: Config::default(), tick_interval, positions, is_running: true }
    }
}

impl ServerPlugin {
    /// netblob's settings and limits. Give the clients the same.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The time between two network ticks. There is at most one in a frame, so zero means every frame. Default: 1/30 s.
    ///
    /// A game with [input](NetApp::add_input) ticks with its fixed steps instead.
    pub fn tick_interval(self, tick_interval: Duration) -> Self {
        Self { tick_interval, ..self }
    }

    /// Takes no clients until [`NetServer::start`], for an app that may host or join.
    pub fn stopped(self) -> Self {
        Self { is_running: false, ..self }
    }

    /// Says which component places an entity, for [`Relevancy::Nearby`](netblob::Relevancy::Nearby), priority by
    /// distance and [`Viewpoints`](crate::Viewpoints). It need not be replicated:
    /// `|t: &Transform| t.translation.to_array()`.
    pub fn positions<C: Component>(self, read: fn(&C) -> [f32; 3]) -> Self {
        Self { positions: Box::new(move |app| server::install_positions(app, read)), ..self }
    }
}

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        build_once(app);
    }

    fn finish(&self, app: &mut App) {
        let (protocol, fixed_tick) = (Registry::seal(app), Registry::fixed_tick(app));
        let net = NetServer::new(Server::new(&protocol, complete(&self.config, fixed_tick)), self.is_running);
        server::install(app, net, fixed_tick.map_or(Pace::Timer(self.tick_interval), Pace::FixedSteps));
        if fixed_tick.is_some() {
            predict::install_server(app);
        }
        (self.positions)(app);
        Registry::install_server(app);
        #[cfg(feature = "quic")]
        crate::quic::install_server(app);
        #[cfg(feature = "state")]
        crate::state::install_server(app);
        if app.is_plugin_added::<ClientPlugin>() {
            host::install(app, fixed_tick.is_some());
        }
    }
}

/// Keeps a [`Replica`](crate::Replica) of each entity that the server shows, over the session that has
/// [`ServerLink`](crate::ServerLink).
#[derive(Default)]
#[must_use]
pub struct ClientPlugin {
    config: Config,
    prediction: predict::Settings,
    extrapolation: Duration,
}

impl ClientPlugin {
    /// netblob's settings and limits. Give the server the same.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// How far predictions roll back, how their corrections fade, and whether the game's step is checked.
    pub fn prediction(self, prediction: predict::Settings) -> Self {
        Self { prediction, ..self }
    }

    /// With scenes, lets an entity whose updates are late go on for at most this long: each `interpolate` field with a
    /// `rate` moves by it. By default it holds.
    pub fn extrapolate(self, at_most: Duration) -> Self {
        Self { extrapolation: at_most, ..self }
    }
}

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        build_once(app);
    }

    fn finish(&self, app: &mut App) {
        let (protocol, fixed_tick) = (Registry::seal(app), Registry::fixed_tick(app));
        client::install(app, NetClient::new(protocol, complete(&self.config, fixed_tick), self.extrapolation));
        if fixed_tick.is_some() {
            predict::install_client(app, self.prediction);
        }
        Registry::install_client(app);
        #[cfg(feature = "quic")]
        crate::quic::install_client(app);
        #[cfg(feature = "state")]
        crate::state::install_client(app);
    }
}

/// Either plugin adds the messages of both, so that all of a game's systems can be added to any of its apps.
fn build_once(app: &mut App) {
    if !app.is_plugin_added::<SharedPlugin>() {
        app.add_plugins(SharedPlugin).replicate::<SharedId>();
        server::add_messages(app);
        client::add_messages(app);
        predict::add_messages(app);
    }
}

/// Adds what input needs.
fn complete(config: &Config, fixed_tick: Option<Duration>) -> Config {
    match fixed_tick {
        Some(length) => config.clone().tick_length(length).scenes(true),
        None => config.clone(),
    }
}
