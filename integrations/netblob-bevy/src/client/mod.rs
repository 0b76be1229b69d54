//! The client, and the order of its work.

mod batch;
mod blobs;
mod components;
mod departures;
mod insertion;
mod link;
mod replicas;
mod resource;
mod scene;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

pub(crate) use batch::dispatch;
pub(crate) use blobs::install as install_blob;
pub use blobs::{FromServer, ToServer};
pub use components::Notified;
pub(crate) use components::install as install_component;
pub use link::{Disconnected, HostLink, ServerLink};
pub use replicas::{Connected, Departed, LoadMap, Owned, Predicted, Replica, Resolved, Synced};
pub use resource::NetClient;
pub(crate) use resource::{Link, Phase, Step};
pub(crate) use scene::draw;
pub use scene::{Departing, FromScene, InScene, Interpolated};

use crate::mailbox::Mailbox;
use crate::outbox;
use crate::setup::NetSystems;

pub(crate) fn add_messages(app: &mut App) {
    Mailbox::add::<Connected>(app);
    Mailbox::add::<Synced>(app);
    Mailbox::add::<Disconnected>(app);
    Mailbox::add::<Resolved>(app);
    Mailbox::add::<Departed>(app);
    Mailbox::add::<LoadMap>(app);
}

pub(crate) fn install(app: &mut App, net: NetClient) {
    let receive = (
        link::close.before(Step::Poll),
        link::receive.in_set(Step::Poll),
        (link::note_role, dispatch, draw.in_set(Step::Draw), departures::release_due).chain().after(Step::Poll),
    );
    let send = (
        (outbox::flush::<NetClient>, link::tick).chain().before(Step::Transmit),
        link::transmit.in_set(Step::Transmit),
    );
    app.insert_resource(net)
        .add_observer(link::note_closed_session)
        .configure_sets(PreUpdate, Step::Poll.in_set(NetSystems::Receive))
        .configure_sets(PostUpdate, Step::Transmit.in_set(NetSystems::Send))
        .add_systems(PreUpdate, receive.in_set(NetSystems::Receive))
        .add_systems(PostUpdate, send.in_set(NetSystems::Send));
    replicas::index_shared_ids(app.world_mut());
}
