//! A guest's fixed loop. It takes the place of Bevy's while anything is predicted, so that the server steers its pace.

use bevy_app::FixedMain;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy_time::{Fixed, Time, Virtual};
use netblob::predict::{Replay, Rollback, Settings};
use netblob::{Client, Tick};

use crate::client::{NetClient, Predicted};

/// A resource: the network tick that the fixed schedule is running, or ran last.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct FixedTick {
    tick: Tick,
    is_replay: bool,
}

impl FixedTick {
    /// The tick. On a guest it is ahead of the server's, and stands still while nothing is predicted.
    pub fn get(&self) -> Tick {
        self.tick
    }

    /// Whether it is being run again.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    pub(super) fn begin(&mut self, tick: Tick) {
        self.tick = tick;
    }
}

/// A run condition: the fixed schedule is running a tick again. Keep sounds, blobs and whatever does not roll back out of
/// that with `not(is_replaying)`.
pub fn is_replaying(tick: Option<Res<FixedTick>>) -> bool {
    tick.is_some_and(|tick| tick.is_replay)
}

/// The schedules in which each predicted type does its part.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    /// Once a frame: begins and ends predictions, and holds them against the server's state.
    Compare,
    /// Before a replay.
    Rewind,
    /// After each tick, new or replayed.
    Record,
    /// Once a frame, after the ticks.
    Show,
}

#[derive(Resource)]
pub(super) struct Timeline {
    pub(super) settings: Settings,
    pub(super) rollback: Rollback,
    pub(super) replay: Option<Replay>,
    pub(super) is_steered: bool,
}

pub(super) fn install(app: &mut App, settings: Settings) {
    for phase in [Phase::Compare, Phase::Rewind, Phase::Record, Phase::Show] {
        app.edit_schedule(phase, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));
    }
    let (before, bevys_loop) = (RunFixedMainLoopSystems::BeforeFixedMainLoop, RunFixedMainLoopSystems::FixedMainLoop);
    app.insert_resource(Timeline { settings, rollback: Rollback::new(settings), replay: None, is_steered: false })
        .configure_sets(RunFixedMainLoop, bevys_loop.run_if(|timeline: Res<Timeline>| !timeline.is_steered))
        .add_systems(RunFixedMainLoop, (decide, run_frame).chain().after(before).before(bevys_loop));
}

fn decide(net: Res<NetClient>, predicted: Query<(), With<Predicted>>, mut timeline: ResMut<Timeline>) {
    timeline.is_steered = net.is_guest && net.is_connected() && !predicted.is_empty();
    if !timeline.is_steered {
        // The next connection has ticks of its own.
        timeline.rollback = Rollback::new(timeline.settings);
    }
}

fn run_frame(world: &mut World) {
    world.run_schedule(Phase::Compare);
    if !world.resource::<Timeline>().is_steered {
        return;
    }
    let now = world.resource::<NetClient>().now;
    if let Some(length) = with_client(world, |client| client.tick_length()) {
        world.resource_mut::<Time<Fixed>>().set_timestep(length);
    }
    replay(world);
    while let Some(tick) = with_client(world, |client| client.poll_tick(now)) {
        run_tick(world, FixedTick { tick, is_replay: false });
    }
    let fraction = with_client(world, |client| Some(client.tick_fraction(now))).unwrap_or(0.0);
    let mut fixed = world.resource_mut::<Time<Fixed>>();
    let (old, new) = (fixed.overstep(), fixed.timestep().mul_f32(fraction));
    fixed.discard_overstep(old);
    fixed.accumulate_overstep(new);
    *world.resource_mut::<Time>() = world.resource::<Time<Virtual>>().as_generic();
    world.run_schedule(Phase::Show);
}

fn with_client<T>(world: &mut World, job: impl FnOnce(&mut Client) -> Option<T>) -> Option<T> {
    job(&mut world.resource_mut::<NetClient>().link.as_mut()?.client)
}

fn replay(world: &mut World) {
    let mut rollback = world.resource::<Timeline>().rollback.clone();
    let replay = with_client(world, |client| rollback.take_replay(client));
    let mut timeline = world.resource_mut::<Timeline>();
    (timeline.rollback, timeline.replay) = (rollback, replay);
    let Some(replay) = replay else { return };
    world.run_schedule(Phase::Rewind);
    replay.ticks().for_each(|tick| run_tick(world, FixedTick { tick, is_replay: true }));
    world.resource_mut::<FixedTick>().is_replay = false;
}

fn run_tick(world: &mut World, tick: FixedTick) {
    let mut fixed = world.resource_mut::<Time<Fixed>>();
    let timestep = fixed.timestep();
    let mut time = fixed.as_generic();
    time.advance_by(timestep);
    // A replay has the delta of a step, but adds nothing to the time that has passed.
    if !tick.is_replay {
        fixed.advance_by(timestep);
    }
    *world.resource_mut::<Time>() = time;
    *world.resource_mut::<FixedTick>() = tick;
    world.run_schedule(FixedMain);
    world.run_schedule(Phase::Record);
}
