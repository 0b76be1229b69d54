//! What both plugins need of an app: the system sets, the clock and the protocol.

use std::collections::HashSet;
use std::time::Duration;

use aeronet_io::{AeronetIoPlugin, IoSystems};
use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bevy_time::{Fixed, Real, Time};
use netblob::{Protocol, ProtocolBuilder, Replicated};

use crate::error::{self, NetError};
use crate::mailbox::{self, Mailbox};

/// A mutable component that derives `Replicated`. Every such type has this trait.
pub trait NetComponent: Component<Mutability = Mutable> + Replicated<Change: Send + Sync> {}

impl<C: Component<Mutability = Mutable> + Replicated<Change: Send + Sync>> NetComponent for C {}

/// Where the plugins run. Systems in `Update` and `FixedUpdate` fall between the two, and need no ordering.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// In `PreUpdate`: reads packets, updates replicas, and writes the messages that arrived.
    Receive,
    /// In `PostUpdate`: takes the game's changes and messages, and writes packets. In a game with input, the server
    /// also ticks in this set of `FixedLast`.
    Send,
    /// In `FixedPreUpdate`: gives each pawn its [`TickInput`](crate::predict::TickInput).
    Input,
}

/// The object that stands for an entity. Its components are its subobjects, so they update as one.
#[derive(Replicated)]
#[net(name = "netblob_bevy::Entity")]
pub(crate) struct Root;

type Installer = fn(&mut App);

/// What the game has registered. The plugins read it in `finish`, so the order of set-up never matters.
#[derive(Resource, Default)]
pub(crate) struct Registry {
    protocol: ProtocolBuilder,
    registered: HashSet<std::any::TypeId>,
    server: Vec<Installer>,
    client: Vec<Installer>,
    pub(crate) has_input: bool,
    sealed: bool,
}

impl Registry {
    /// Adds a type and each side's systems for it, unless `Key` has been added before. Says whether it is new.
    #[track_caller]
    pub(crate) fn add<Key: 'static>(
        app: &mut App,
        declare: fn(ProtocolBuilder) -> ProtocolBuilder,
        server: Installer,
        client: Installer,
    ) -> bool {
        let mut registry = app.world_mut().get_resource_or_init::<Self>();
        assert!(!registry.sealed, "register netblob's types while the app is built, before `App::finish`");
        let is_new = registry.registered.insert(std::any::TypeId::of::<Key>());
        if is_new {
            registry.protocol = declare(std::mem::take(&mut registry.protocol));
            registry.server.push(server);
            registry.client.push(client);
        }
        is_new
    }

    pub(crate) fn seal(app: &mut App) -> Protocol {
        let has_clock = app.world().contains_resource::<Time<Real>>();
        assert!(has_clock, "netblob needs a clock: add `TimePlugin`, `MinimalPlugins` or `DefaultPlugins`");
        let mut registry = app.world_mut().resource_mut::<Self>();
        registry.sealed = true;
        registry.protocol.clone().object::<Root>().build().unwrap_or_else(|error| panic!("{error}"))
    }

    /// The length of a tick in a game with input, where it is a fixed step.
    pub(crate) fn fixed_tick(app: &App) -> Option<Duration> {
        app.world().resource::<Self>().has_input.then(|| app.world().resource::<Time<Fixed>>().timestep())
    }

    pub(crate) fn install_server(app: &mut App) {
        app.world().resource::<Self>().server.clone().into_iter().for_each(|install| install(app));
    }

    pub(crate) fn install_client(app: &mut App) {
        app.world().resource::<Self>().client.clone().into_iter().for_each(|install| install(app));
    }
}

pub(crate) struct SharedPlugin;

impl Plugin for SharedPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<AeronetIoPlugin>() {
            app.add_plugins(AeronetIoPlugin);
        }
        mailbox::install(app);
        Mailbox::add::<NetError>(app);
        let begin_frame = |world: &mut World| mailbox::begin_frame(world, now(world));
        // A session's buffers are cleared in every update, so neither set can move to a fixed schedule.
        app.init_resource::<Registry>()
            .add_systems(PreUpdate, begin_frame.before(NetSystems::Receive))
            .configure_sets(PreUpdate, NetSystems::Receive.after(IoSystems::Poll))
            .configure_sets(PostUpdate, NetSystems::Send.before(IoSystems::Flush))
            .add_systems(PostUpdate, error::log.after(NetSystems::Send));
    }
}

/// Bevy keeps a resource as a component of an entity of its own, which must never be despawned.
pub(crate) fn is_resource<C: Component>(world: &mut World) -> bool {
    let (component, marker) = (world.register_component::<C>(), world.register_component::<IsResource>());
    world.get_required_components_by_id(component).is_some_and(|required| required.iter_ids().any(|id| id == marker))
}

/// Real time, so that pausing the game does not stop acknowledgements and timeouts.
pub(crate) fn now(world: &World) -> Duration {
    world.resource::<Time<Real>>().elapsed()
}
