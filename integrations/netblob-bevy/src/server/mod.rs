//! The server, and the order of its work.

mod admission;
mod blobs;
mod clients;
mod components;
mod entities;
mod positions;
mod resource;
mod settings;
mod ticks;
mod watch;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

pub use admission::ClientReady;
pub(crate) use admission::NOT_RUNNING;
pub(crate) use blobs::install as install_blob;
pub use blobs::{FromClient, ToClients};
pub use clients::{AcceptClients, ClientConnected, ClientDisconnected, ClientLink};
pub(crate) use components::install as install_component;
pub use entities::Replicate;
pub use positions::Viewpoints;
pub(crate) use positions::{install as install_positions, install_none as install_no_positions};
pub use resource::NetServer;
pub(crate) use resource::{Outbound, Step};
pub use settings::{
    Audiences, Groups, NetPriority, NetRelevancy, NetUpdateRate, OwnedBy, PriorityFor, ShownTo, Spectates,
};
pub(crate) use ticks::Pace;

use crate::mailbox::Mailbox;
use crate::outbox;

pub(crate) fn add_messages(app: &mut App) {
    Mailbox::add::<ClientConnected>(app);
    Mailbox::add::<ClientDisconnected>(app);
    Mailbox::add::<ClientReady>(app);
}

pub(crate) fn install(app: &mut App, net: NetServer, pace: Pace) {
    use Step::{Arrivals, Blobs, Components, Departures, Settings, Tick, Transmit};
    app.insert_resource(net)
        .configure_sets(Outbound, (Arrivals, Settings, Components, Blobs, Departures, Tick, Transmit).chain())
        // Nearly all of its systems need the one resource, so threads would only cost time.
        .edit_schedule(Outbound, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()))
        .add_systems(Outbound, (outbox::flush::<NetServer>, admission::follow_blobs).chain().in_set(Blobs));
    ticks::install(app, pace);
    clients::install(app);
    entities::install(app);
    settings::install(app);
}
