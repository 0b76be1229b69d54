//! Apps with a test's own types and settings, and a log for its systems to write.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::Config;
use netblob::sim::Faults;
use netblob_bevy::*;

use crate::game::*;
use crate::rig::Rig;

#[derive(Resource)]
pub(crate) struct Log<T: Send + Sync + 'static>(pub(crate) Vec<T>);

impl<T: Send + Sync + 'static> Default for Log<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// What has been logged since the last call.
pub(crate) fn logged<T: Send + Sync + 'static>(app: &mut App) -> Vec<T> {
    std::mem::take(&mut app.world_mut().get_resource_or_init::<Log<T>>().0)
}

/// Logs something of each event of a type.
pub(crate) fn observe<E: Event, T: Send + Sync + 'static>(app: &mut App, note: fn(&E) -> T) {
    app.init_resource::<Log<T>>().add_observer(move |event: On<E>, mut log: ResMut<Log<T>>| log.0.push(note(&event)));
}

/// What all apps of a test have in common.
#[derive(Clone)]
pub(crate) struct Game {
    pub(crate) config: Config,
    pub(crate) setup: fn(&mut App),
}

impl Game {
    pub(crate) fn new(setup: fn(&mut App)) -> Self {
        Self { config: Config::default(), setup }
    }

    pub(crate) fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    pub(crate) fn server(&self) -> App {
        let mut app = server_app(ServerPlugin::default().config(self.config.clone()));
        (self.setup)(&mut app);
        app
    }

    pub(crate) fn client(&self) -> App {
        let mut app = app(ClientPlugin::default().config(self.config.clone()));
        app.init_resource::<Log<EndReason>>().add_observer(|end: On<Disconnected>, mut log: ResMut<Log<EndReason>>| {
            log.0.push(end.reason.clone());
        });
        (self.setup)(&mut app);
        app
    }

    /// An app with both plugins.
    pub(crate) fn host(&self) -> App {
        let mut app = self.server();
        app.add_plugins(ClientPlugin::default().config(self.config.clone()));
        app
    }

    /// A server with this many clients, which have connected.
    pub(crate) fn start(&self, clients: usize, faults: Faults) -> Rig {
        let mut rig = Rig::with(self.server(), faults);
        (0..clients).for_each(|_| _ = rig.join(self.client()));
        rig.settle();
        rig
    }
}

pub(crate) fn pair(setup: fn(&mut App)) -> Rig {
    Game::new(setup).start(1, Faults::none())
}

pub(crate) fn count<F: bevy_ecs::query::QueryFilter>(app: &mut App) -> usize {
    app.world_mut().query_filtered::<(), F>().iter(app.world()).count()
}

pub(crate) fn net_client(app: &mut App) -> Mut<'_, NetClient> {
    app.world_mut().resource_mut()
}
