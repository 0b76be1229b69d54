//! The client's plugin, and the order of its work.

mod blobs;
mod components;
mod link;
mod replicas;
mod resource;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::Config;

pub(crate) use blobs::install as install_blob;
pub use blobs::{FromServer, ToServer};
pub use components::{Interpolated, Notified};
pub(crate) use components::{install as install_component, install_interpolation};
pub use link::{Disconnected, ServerLink};
pub use replicas::{Connected, Departed, Owned, Replica, Resolved, Synced};
pub use resource::NetClient;

use crate::setup::{NetSystems, Registry, SharedPlugin};
use resource::Step;

/// Keeps a [`Replica`] of each entity that the server shows, over the session that has [`ServerLink`].
#[derive(Default)]
#[must_use]
pub struct ClientPlugin {
    config: Config,
}

impl ClientPlugin {
    /// netblob's settings and limits. Give the server the same.
    pub fn config(self, config: Config) -> Self {
        Self { config }
    }
}

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        SharedPlugin::add_once(app);
        app.add_message::<Connected>()
            .add_message::<Synced>()
            .add_message::<Disconnected>()
            .add_message::<Resolved>()
            .add_message::<Departed>();
    }

    fn finish(&self, app: &mut App) {
        let client = NetClient::new(Registry::seal(app), self.config.clone());
        let receive = (link::close, link::receive, replicas::dispatch).chain().before(Step::Interpolate);
        let send = (link::transmit, replicas::despawn_lingering).after(Step::Blobs);
        app.insert_resource(client)
            .add_observer(link::note_closed_session)
            .configure_sets(PreUpdate, Step::Interpolate.in_set(NetSystems::Receive))
            .configure_sets(PostUpdate, Step::Blobs.in_set(NetSystems::Send))
            .add_systems(PreUpdate, receive.in_set(NetSystems::Receive))
            .add_systems(PostUpdate, send.in_set(NetSystems::Send));
        Registry::install_client(app);
    }
}
