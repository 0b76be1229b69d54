//! States of the connection, and a game's own states on its clients. They need Bevy's `StatesPlugin`.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;
use bevy_state::state::FreelyMutableState;

use crate::app::NetApp;
use crate::client::{NetClient, Phase};
use crate::conditions::{has_authority, is_guest};
use crate::rule::{Conversion, NetObject, Rule};
use crate::server::NetServer;
use crate::setup::{NetSystems, Registry};

/// How far this app's player is. [`ClientPlugin`](crate::ClientPlugin) keeps it, also for a host.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClientState {
    /// There is no session.
    #[default]
    Disconnected,
    /// There is one, and its handshake is not complete.
    Connecting,
    /// Blobs flow, but the world is not there: the client is logging in, loading a map or being sent the entities.
    Loading,
    /// It is [`Synced`](crate::Synced).
    Playing,
}

/// Whether this app's server takes clients. [`ServerPlugin`](crate::ServerPlugin) keeps it.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ServerState {
    /// See [`NetServer::stop`].
    #[default]
    Stopped,
    /// See [`NetServer::start`].
    Running,
}

pub(crate) fn install_client(app: &mut App) {
    follow(app, |net: &NetClient| match net.phase() {
        Phase::Disconnected => ClientState::Disconnected,
        Phase::Connecting => ClientState::Connecting,
        Phase::Loading => ClientState::Loading,
        Phase::Playing => ClientState::Playing,
    });
}

pub(crate) fn install_server(app: &mut App) {
    follow(app, |net: &NetServer| if net.is_running() { ServerState::Running } else { ServerState::Stopped });
}

fn follow<R: Resource, S: FreelyMutableState + Default>(app: &mut App, read: fn(&R) -> S) {
    if app.is_plugin_added::<StatesPlugin>() {
        let update = move |net: Res<R>, state: Res<State<S>>, mut next: ResMut<NextState<S>>| {
            if *state != read(&net) {
                next.set(read(&net));
            }
        };
        app.init_state::<S>().add_systems(PreUpdate, update.after(NetSystems::Receive));
    }
}

/// The server's value of a state.
#[derive(Resource)]
struct Shared<S: States>(S);

impl<S: States + NetObject> Conversion<Shared<S>> for S {
    fn from_component(shared: &Shared<S>) -> Self {
        shared.0.clone()
    }

    fn into_component(self) -> Shared<S> {
        Shared(self)
    }
}

#[track_caller]
pub(crate) fn replicate<S: FreelyMutableState + NetObject>(app: &mut App) {
    app.add_rule(Rule::<Shared<S>, S>::converted());
    let server = |app: &mut App| {
        let share = share::<S>.run_if(has_authority.and_then(resource_exists::<State<S>>));
        app.add_systems(PostUpdate, share.before(NetSystems::Send));
    };
    let client = |app: &mut App| {
        let enter = enter::<S>.run_if(is_guest.and_then(resource_exists_and_changed::<Shared<S>>));
        app.add_systems(PreUpdate, enter.after(NetSystems::Receive));
    };
    Registry::add::<Shared<S>>(app, |protocol| protocol, server, client);
}

fn share<S: States>(state: Res<State<S>>, shared: Option<Res<Shared<S>>>, mut commands: Commands) {
    if shared.is_none_or(|shared| *state != shared.0) {
        commands.insert_resource(Shared(state.get().clone()));
    }
}

fn enter<S: FreelyMutableState>(shared: Res<Shared<S>>, state: Res<State<S>>, mut next: ResMut<NextState<S>>) {
    if *state != shared.0 {
        next.set(shared.0.clone());
    }
}
