//! The server's plugin, and the order of its work.

mod blobs;
mod clients;
mod entities;
mod positions;
mod resource;
mod settings;
mod watch;

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::{Config, Server};

pub(crate) use blobs::install as install_blob;
pub use blobs::{FromClient, ToClients};
pub use clients::{AcceptClients, ClientConnected, ClientDisconnected, ClientLink};
pub use entities::Replicate;
pub(crate) use entities::install_component;
pub use positions::Viewpoints;
pub use resource::NetServer;
pub use settings::{Audiences, Groups, NetPriority, NetRelevancy, NetUpdateRate, OwnedBy, ShownTo};

use crate::setup::{self, NetSystems, Registry, SharedPlugin};
use resource::{Outbound, Step, TickDue};

type Installer = Box<dyn Fn(&mut App) + Send + Sync>;

/// Replicates the entities that have [`Replicate`] to the sessions that have [`ClientLink`].
#[must_use]
pub struct ServerPlugin {
    config: Config,
    tick_interval: Duration,
    positions: Option<Installer>,
}

impl Default for ServerPlugin {
    fn default() -> Self {
        Self { config: Config::default(), tick_interval: Duration::from_secs(1) / 30, positions: None }
    }
}

impl ServerPlugin {
    /// netblob's settings and limits. Give the clients the same.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The time between two network ticks. There is at most one in a frame, so zero means every frame. Default: 1/30 s.
    pub fn tick_interval(self, tick_interval: Duration) -> Self {
        Self { tick_interval, ..self }
    }

    /// Says which component places an entity, for [`Relevancy::Nearby`](netblob::Relevancy::Nearby), priority by
    /// distance and [`Viewpoints`]. It need not be replicated: `|t: &Transform| t.translation.to_array()`.
    pub fn positions<C: Component>(self, read: fn(&C) -> [f32; 3]) -> Self {
        Self { positions: Some(Box::new(move |app| positions::install(app, read))), ..self }
    }
}

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        SharedPlugin::add_once(app);
        app.add_message::<ClientConnected>().add_message::<ClientDisconnected>();
    }

    fn finish(&self, app: &mut App) {
        let server = Server::new(&Registry::seal(app), self.config.clone());
        let steps = (Step::Arrivals, Step::Settings, Step::Components, Step::Blobs, Step::Departures, Step::Transmit);
        let send = Sender { interval: self.tick_interval, next: Duration::ZERO }.into_system();
        app.insert_resource(NetServer::new(server))
            .configure_sets(Outbound, steps.chain())
            .add_systems(PostUpdate, send.in_set(NetSystems::Send));
        clients::install(app);
        entities::install(app);
        settings::install(app);
        match &self.positions {
            Some(install) => install(app),
            None => _ = app.add_observer(positions::report_missing),
        }
        Registry::install_server(app);
    }
}

struct Sender {
    interval: Duration,
    next: Duration,
}

impl Sender {
    /// One exclusive system runs all the steps, so that no system of the game changes an entity halfway through them.
    fn into_system(mut self) -> impl FnMut(&mut World) {
        move |world| {
            let due = self.is_due(setup::now(world));
            world.insert_resource(TickDue(due));
            world.run_schedule(Outbound);
        }
    }

    /// Keeps the mean rate, but makes up for no more than one missed tick.
    fn is_due(&mut self, now: Duration) -> bool {
        let due = now >= self.next;
        if due {
            self.next = self.next.saturating_add(self.interval).max(now);
        }
        due
    }
}
