//! What a client draws: the world a little in the past.

use std::ops::Deref;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use bevy_platform::collections::{HashMap, HashSet};
use netblob::scene::{Fidelity, Scene, SceneEvent};
use netblob::{Client, NetTypeId, ObjectId, Replicated, ServerTime, TargetKey, Tick};

use super::blobs::{Incoming, Timing};
use super::components::Kinds;
use super::replicas::{Replica, edit};
use super::resource::{Link, NetClient};
use crate::route;

/// A replica's `C` as it was at [`NetClient::render_time`], with its `interpolate` fields blended: the one to draw.
///
/// The `C` beside it is the newest state. Register it with [`NetApp`](crate::NetApp)'s `replicate_interpolated`. It is
/// marked as changed only while an update is being played.
#[derive(Component, Debug)]
pub struct Interpolated<C: Component>(C);

impl<C: Component> Interpolated<C> {
    pub(crate) fn new(value: C) -> Self {
        Self(value)
    }

    pub(crate) fn set(&mut self, value: C) {
        self.0 = value;
    }
}

impl<C: Component> Deref for Interpolated<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.0
    }
}

/// Marks a replica while it is to be drawn: from when the scene reaches its spawn until the scene reaches its despawn.
///
/// Without `Config::scenes` it comes with [`Replica`], and goes with [`Departed`](crate::Departed).
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InScene;

/// Marks a replica that the server has taken away. It is despawned once the scene has passed it and the messages that
/// name it have expired, which takes two fixed steps.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Departing;

/// An event on the client: the scene has reached the tick in which the server sent a blob. Play its sound or effect now.
///
/// It is a second copy of each [`FromServer`](crate::FromServer). Without `Config::scenes` it follows that at once.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct FromScene<B> {
    /// The blob.
    pub blob: B,
    /// The replica that it is attached to.
    pub target: Option<Entity>,
    /// The part of that replica.
    pub key: Option<TargetKey>,
    /// The server's tick when it was sent.
    pub tick: Tick,
}

/// The time that is drawn.
#[derive(Clone, Copy)]
pub(super) enum Moment<'a> {
    Scene(Scene<'a>),
    Sample(ServerTime, &'a Client),
}

impl Moment<'_> {
    /// An object that is not in the scene yet gives nothing, and keeps its first value.
    pub(super) fn read<O: Replicated>(&self, id: ObjectId) -> Option<O> {
        match *self {
            Self::Scene(scene) => scene.get(id).or_else(|| scene.last_state(id)),
            Self::Sample(time, client) => client.sample(id, time),
        }
    }
}

struct Mover {
    entity: Entity,
    kind: NetTypeId,
    /// No earlier than its newest state.
    until: ServerTime,
}

/// The drawn components whose newest state the screen has yet to reach. All others cost nothing.
#[derive(Default)]
pub(super) struct Moving(HashMap<ObjectId, Mover>);

impl Moving {
    pub(super) fn add(&mut self, entity: Entity, id: ObjectId, kind: NetTypeId, newest: ServerTime) {
        self.0.insert(id, Mover { entity, kind, until: newest });
    }

    /// The time of the newest tick that has arrived.
    pub(super) fn newest_time(client: &Client) -> ServerTime {
        client.scene(ServerTime::new(Duration::MAX)).time()
    }
}

pub(crate) fn draw(world: &mut World) {
    let net = world.resource::<NetClient>();
    let (now, extrapolation) = (net.now, net.extrapolation);
    let is_idle = |link: &Link| link.moving.0.is_empty() && link.departures.iter().next().is_none();
    if net.link.as_ref().is_none_or(|link| is_idle(link) && !link.client.has_scenes()) {
        return;
    }
    NetClient::lend_link(world, |world, link, queue| {
        let time = link.drawn_time(now);
        draw_movers(world, link, time, extrapolation);
        mark_entrances(world, link, time, queue);
        play_blobs(world, link, time, queue);
        mark_exits(world, link, time, queue);
    });
}

fn draw_movers(world: &mut World, link: &mut Link, time: ServerTime, extrapolation: Duration) {
    let Link { client, directory, moving, host, .. } = link;
    let kinds = world.resource::<Kinds>().clone();
    let scene = client.has_scenes().then(|| client.scene(time).extrapolate(extrapolation));
    let moment = scene.map_or(Moment::Sample(time, client), Moment::Scene);
    // What has been extrapolated is drawn until the truth is known.
    let is_guessed = |id| !extrapolation.is_zero() && scene.and_then(|it| it.fidelity(id)) == Some(Fidelity::Late);
    directory.mapping(|| {
        moving.0.retain(|&id, mover| {
            if let Some(kind) = kinds.get(mover.kind) {
                kind.draw(world, mover.entity, id, moment, host.is_some());
            }
            time < mover.until || is_guessed(id)
        });
    });
}

fn mark_entrances(world: &World, link: &mut Link, time: ServerTime, queue: &mut CommandQueue) {
    if link.entering.is_empty() {
        return;
    }
    let scene = link.client.scene(time);
    // An object that has come back is in the scene as its earlier entity first.
    let earlier = link.departures.iter().filter(|it| world.get::<InScene>(it.entity).is_some());
    let earlier: HashSet<_> = earlier.map(|departure| departure.root).collect();
    link.entering.retain(|&entity| {
        let Ok(root) = link.directory.root(entity) else { return false };
        let enters = scene.root(root).is_some() && !earlier.contains(&root);
        if enters && world.get::<Replica>(entity).is_some() {
            queue.push(move |world: &mut World| edit(world, entity, |entity| _ = entity.insert(InScene)));
        }
        !enters
    });
}

fn play_blobs(world: &mut World, link: &mut Link, time: ServerTime, queue: &mut CommandQueue) {
    while let Some(event) = link.client.poll_scene_event(time) {
        if let SceneEvent::Blob { blob, .. } = event
            && let Ok(target) = route::target(&blob, &link.directory)
            && target.is_none_or(|target| world.entities().contains_spawned(target))
        {
            Incoming { blob, target, timing: Timing::InScene }.deliver(world, link, queue);
        }
    }
}

fn mark_exits(world: &World, link: &Link, time: ServerTime, queue: &mut CommandQueue) {
    let scene = link.client.scene(time);
    for departure in link.departures.iter() {
        let entity = departure.entity;
        let has_left = departure.tick <= scene.tick() || scene.root(departure.root).is_none();
        if has_left && world.get::<InScene>(entity).is_some() {
            queue.push(move |world: &mut World| edit(world, entity, |entity| _ = entity.remove::<InScene>()));
        }
    }
}
