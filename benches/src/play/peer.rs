//! lightyear's half of the `play` workload, with its default settings. Its clock is global, so one runs at a time.

use std::time::{Duration, Instant};

use anyhow::Result;
use bevy::{ecs::entity::MapEntities, prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use crossbeam_channel::unbounded;
use lightyear::crossbeam::CrossbeamIo;
use lightyear::prediction::diagnostics::PredictionMetrics;
use lightyear::prelude::client::{ClientPlugins, RawClient, input::InputSystems};
use lightyear::prelude::input::native::{ActionState, InputMarker, InputPlugin};
use lightyear::prelude::server::{RawServer, ServerPlugins};
use lightyear::prelude::*;
use mock_instant::global::MockClock;

use super::{
    game::{Controls, Player},
    run::{Contender, Output, Packet, Step},
    script::Script,
};

impl MapEntities for Controls {
    fn map_entities<E: EntityMapper>(&mut self, _: &mut E) {}
}

#[derive(Resource)]
struct TickLength(Duration);

#[derive(Resource)]
struct Pad(Script);

/// Those of this frame.
#[derive(Resource, Default)]
struct Steps(Vec<Step>);

/// Puts packets into an app's link, and takes out those that it has sent.
struct Relay {
    deliver: Box<dyn Fn(Packet) -> Result<()>>,
    collect: Box<dyn Fn() -> Vec<Packet>>,
}

fn relayed_io() -> (CrossbeamIo, Relay) {
    let ((outbox, sent), (arriving, inbox)) = (unbounded(), unbounded());
    let io = CrossbeamIo::new(outbox, inbox);
    let deliver = Box::new(move |packet: Packet| Ok(arriving.send(packet.into())?));
    let collect = Box::new(move || sent.try_iter().map(|packet| packet.to_vec()).collect());
    (io, Relay { deliver, collect })
}

/// The server or the client.
struct End {
    app: App,
    relay: Relay,
    start: Instant,
}

impl End {
    fn frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output> {
        packets.into_iter().try_for_each(&self.relay.deliver)?;
        MockClock::set_time(now);
        self.app.insert_resource(TimeUpdateStrategy::ManualInstant(self.start + now));
        self.app.update();
        let steps = std::mem::take(&mut self.app.world_mut().resource_mut::<Steps>().0);
        Ok(Output { packets: (self.relay.collect)(), steps })
    }
}

fn app(plugins: impl PluginGroup, tick: Duration) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin)).add_plugins(plugins);
    app.add_plugins(InputPlugin::<Controls>::default());
    app.component::<Player>().replicate().predict();
    app.insert_resource(TickLength(tick)).init_resource::<Steps>().add_systems(FixedUpdate, walk);
    app
}

fn server(tick: Duration) -> End {
    let mut app = app(ServerPlugins { tick_duration: tick }, tick);
    app.add_observer(spawn_player);
    app.finish();
    app.cleanup();
    let (io, relay) = relayed_io();
    let server = app.world_mut().spawn(RawServer).insert(Linked).id();
    app.world_mut().flush();
    app.world_mut().spawn((LinkOf { server }, io, ReplicationSender)).insert(Linked);
    End { app, relay, start: Instant::now() }
}

fn client(tick: Duration, script: Script) -> End {
    let mut app = app(ClientPlugins { tick_duration: tick }, tick);
    app.insert_resource(PredictionManager::default()).insert_resource(Pad(script)).add_observer(take_control);
    app.add_systems(FixedPreUpdate, read_pad.in_set(InputSystems::WriteClientInputs).run_if(not(is_in_rollback)));
    app.finish();
    app.cleanup();
    let (io, relay) = relayed_io();
    let entity = app.world_mut().spawn((RawClient, io, ReplicationReceiver)).id();
    app.world_mut().trigger(Connect { entity });
    End { app, relay, start: Instant::now() }
}

fn spawn_player(connected: On<Add, Connected>, mut commands: Commands) {
    commands.spawn((
        Player::default(),
        ActionState::<Controls>::default(),
        Replicate::to_clients(NetworkTarget::All),
        PredictionTarget::to_clients(NetworkTarget::All),
        ControlledBy { owner: connected.entity, lifetime: default() },
    ));
}

fn take_control(predicted: On<Add, Predicted>, mut commands: Commands) {
    commands.entity(predicted.entity).insert((InputMarker::<Controls>::default(), ActionState::<Controls>::default()));
}

fn read_pad(mut pad: ResMut<Pad>, mut action: Single<&mut ActionState<Controls>, With<InputMarker<Controls>>>) {
    action.0 = pad.0.next_row();
}

fn walk(
    mut players: Query<(&mut Player, &ActionState<Controls>)>,
    length: Res<TickLength>,
    timeline: Res<LocalTimeline>,
    rollback: Option<Res<Rollback>>,
    mut steps: ResMut<Steps>,
) {
    for (mut player, action) in &mut players {
        player.step(&action.0, length.0);
        if rollback.is_none() {
            steps.0.push(Step { tick: timeline.tick().0.into(), controls: action.0 });
        }
    }
}

pub struct Lightyear {
    server: End,
    client: End,
}

impl Contender for Lightyear {
    const NAME: &str = "lightyear";

    fn new(tick: Duration, script: Script) -> Result<Self> {
        MockClock::set_time(Duration::ZERO);
        Ok(Self { server: server(tick), client: client(tick, script) })
    }

    fn server_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output> {
        self.server.frame(now, packets)
    }

    fn client_frame(&mut self, now: Duration, packets: Vec<Packet>) -> Result<Output> {
        self.client.frame(now, packets)
    }

    fn corrections(&self) -> u64 {
        self.client.app.world().resource::<PredictionMetrics>().rollbacks.into()
    }

    fn player_on_server(&mut self) -> Result<Player> {
        let world = self.server.app.world_mut();
        Ok(world.query::<&Player>().single(world)?.clone())
    }
}
