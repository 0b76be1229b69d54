//! When the server ticks.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use super::resource::{Outbound, TickDue};
use crate::mailbox;
use crate::setup::{self, NetSystems};

#[derive(Clone, Copy)]
pub(crate) enum Pace {
    /// By real time, at this interval.
    Timer(Duration),
    /// With each fixed step of this length. While the game is paused a timer takes over, as connections need ticks.
    FixedSteps(Duration),
}

#[derive(Resource)]
struct Timer {
    interval: Duration,
    next: Duration,
}

impl Timer {
    fn wait_for_fixed_step(&mut self, now: Duration) {
        self.next = now + mailbox::pause_after(self.interval);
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

pub(super) fn install(app: &mut App, pace: Pace) {
    let (Pace::Timer(interval) | Pace::FixedSteps(interval)) = pace;
    let mut timer = Timer { interval, next: Duration::ZERO };
    if let Pace::FixedSteps(_) = pace {
        timer.wait_for_fixed_step(Duration::ZERO);
        app.add_systems(FixedLast, end_fixed_step.in_set(NetSystems::Send));
    }
    app.insert_resource(timer)
        .insert_resource(TickDue(false))
        .add_systems(PostUpdate, end_frame.in_set(NetSystems::Send));
}

fn end_fixed_step(world: &mut World) {
    let now = setup::now(world);
    world.resource_mut::<Timer>().wait_for_fixed_step(now);
    send(world, true);
}

fn end_frame(world: &mut World) {
    let now = setup::now(world);
    let is_due = world.resource_mut::<Timer>().is_due(now);
    send(world, is_due);
}

/// One exclusive system runs all the steps, so that no system of the game changes an entity halfway through them.
fn send(world: &mut World, ticks: bool) {
    world.resource_mut::<TickDue>().0 = ticks;
    world.run_schedule(Outbound);
}
