//! Input by tick, prediction and lag compensation.
//!
//! [`add_input`](crate::NetApp::add_input) makes each fixed step a network tick. The game writes its step once, as
//! systems in `FixedUpdate` over [`TickInput`] and [`Simulated`]. The server runs them for everything. A guest runs them
//! ahead of the server for its [`Predicted`] entities, and runs the whole fixed schedule again when it was wrong.

mod fixed_loop;
mod input;
mod rewound;
mod spawns;
mod tracks;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
pub use netblob::predict::Settings;

pub use crate::client::Predicted;
pub use fixed_loop::{FixedTick, is_replaying};
pub(crate) use input::register as register_input;
pub use input::{NetInput, Pawn, TickInput};
pub use rewound::Rewound;
pub use spawns::PredictedSpawn;
pub use tracks::Corrected;
pub(crate) use tracks::install_local;

use crate::mailbox::Mailbox;
use crate::server::{NetServer, Replicate};
use crate::setup::NetSystems;

/// A query filter for the entities that this app steps: on a server all that it replicates, on a guest the [`Predicted`].
pub type Simulated = Or<(With<Replicate>, With<Predicted>)>;

pub(crate) fn add_messages(app: &mut App) {
    Mailbox::add::<Corrected>(app);
    app.init_resource::<FixedTick>();
}

pub(crate) fn install_server(app: &mut App) {
    let begin_tick = |net: Res<NetServer>, mut tick: ResMut<FixedTick>| tick.begin(net.current_tick() + 1);
    app.add_systems(FixedFirst, begin_tick.in_set(NetSystems::Input).run_if(crate::conditions::has_authority));
    spawns::install_server(app);
}

pub(crate) fn install_client(app: &mut App, settings: Settings) {
    fixed_loop::install(app, settings);
    spawns::install_client(app);
}
