//! The recent ticks of each predicted component, and of local state that rolls back with them.

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use netblob::predict::{self, Correction, History};

use super::fixed_loop::{FixedTick, Phase, Timeline};
use crate::client::{Interpolated, Link, NetClient, Predicted, Replica};
use crate::error::NetError;
use crate::rule::{Drawing, NetObject, Registered, Rule};

/// A message on a guest: a prediction was wrong by more than a step, and has been corrected.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Corrected {
    /// The predicted entity.
    pub entity: Entity,
    /// The field, both values and the cause. It prints as one line.
    pub correction: Correction,
}

trait Writable: Component<Mutability = Mutable> {}

impl<C: Component<Mutability = Mutable>> Writable for C {}

impl<C: Component<Mutability = Mutable>, O: NetObject + Clone> Rule<C, O> {
    /// On a guest's [`Predicted`] entities, the game's fixed schedule writes the component, and a rollback corrects it.
    ///
    /// If it is also interpolated, the value to draw lies between the last two ticks, and corrections fade from it.
    pub fn predicted(mut self) -> Self {
        self.install_prediction = Some(install::<C, O>);
        self
    }
}

#[derive(Component)]
struct Track<O: NetObject + Clone>(predict::Predicted<O>);

fn install<C: Writable, O: NetObject + Clone>(app: &mut App) {
    app.add_systems(Phase::Compare, (end::<C, O>, begin::<C, O>, compare::<C, O>).chain())
        .add_systems(Phase::Rewind, rewind::<C, O>)
        .add_systems(Phase::Record, (record::<C, O>, begin_unconfirmed::<C, O>).chain())
        .add_systems(Phase::Show, show::<C, O>);
}

type Shown<C> = Option<&'static mut Interpolated<C>>;

/// A component that is no longer predicted goes back to the server's newest state.
fn end<C: Writable, O: NetObject + Clone>(
    mut net: ResMut<NetClient>,
    rule: Res<Registered<C, O>>,
    mut tracked: Query<(Entity, &mut Track<O>, Option<&mut C>, Shown<C>, Has<Predicted>)>,
    mut commands: Commands,
) {
    for (entity, mut track, component, shown, is_predicted) in &mut tracked {
        let id = net.link.as_ref().and_then(|link| link.directory.component::<O>(entity).ok());
        if let (None, Some(id)) = (track.0.id(), id) {
            track.0.set_id(id);
        }
        if is_predicted && component.is_some() && track.0.id() == id {
            continue;
        }
        commands.entity(entity).try_remove::<Track<O>>();
        let Some((link, id)) = net.link.as_deref_mut().zip(id) else { continue };
        let newest = || link.directory.mapping(|| link.client.get::<O>(id)).0;
        if let Some((mut component, value)) = component.zip(newest()) {
            (rule.0.form.write)(value, &mut component);
        }
        if let Some((mut shown, value)) = shown.zip(newest()) {
            shown.set((rule.0.form.build)(value));
        }
    }
}

type Untracked<O> = (With<Predicted>, Without<Track<O>>);

fn begin<C: Writable, O: NetObject + Clone>(
    mut net: ResMut<NetClient>,
    timeline: Res<Timeline>,
    untracked: Query<Entity, (With<C>, Untracked<O>)>,
    mut commands: Commands,
) {
    let Some(link) = net.link.as_deref_mut().filter(|_| timeline.is_steered) else { return };
    for entity in &untracked {
        let Ok(id) = link.directory.component::<O>(entity) else { continue };
        match link.directory.mapping(|| predict::Predicted::<O>::new(&link.client, id, timeline.settings)).0 {
            Ok(track) => {
                link.keep_copy(id, track.value().clone());
                commands.entity(entity).try_insert(Track(track));
            }
            Err(error) => _ = commands.write_message(NetError::new::<C>(entity, error)),
        }
    }
}

/// A predicted spawn starts from its state after the tick that made it.
fn begin_unconfirmed<C: Writable, O: NetObject + Clone>(
    net: Res<NetClient>,
    (rule, timeline, tick): (Res<Registered<C, O>>, Res<Timeline>, Res<FixedTick>),
    untracked: Query<(Entity, &C), (Untracked<O>, Without<Replica>)>,
    mut commands: Commands,
) {
    let Some(client) = net.client() else { return };
    for (entity, component) in &untracked {
        let value = rule.0.form.read(component, O::clone);
        if rule.0.drawing == Some(Drawing::Beside) {
            commands.entity(entity).try_insert(Interpolated::new((rule.0.form.build)(value.clone())));
        }
        match predict::Predicted::unconfirmed(client, tick.get(), value, timeline.settings) {
            Ok(track) => _ = commands.entity(entity).try_insert(Track(track)),
            Err(error) => _ = commands.write_message(NetError::new::<C>(entity, error)),
        }
    }
}

fn compare<C: Writable, O: NetObject + Clone>(
    net: Res<NetClient>,
    rule: Res<Registered<C, O>>,
    mut timeline: ResMut<Timeline>,
    mut tracked: Query<(Entity, &mut Track<O>, &mut C)>,
    mut commands: Commands,
) {
    let Some(Link { client, directory, .. }) = net.link.as_deref().filter(|_| timeline.is_steered) else { return };
    for (entity, mut track, mut component) in &mut tracked {
        // The component has held the value to draw since the last frame's ticks.
        if rule.0.drawing == Some(Drawing::InPlace) || track.is_added() {
            (rule.0.form.write)(track.0.value().clone(), &mut component);
        }
        match directory.mapping(|| timeline.rollback.compare(client, &mut track.0)).0 {
            Ok(Some(correction)) => _ = commands.write_message(Corrected { entity, correction }),
            Ok(None) => {}
            Err(error) => _ = commands.write_message(NetError::new::<C>(entity, error)),
        }
    }
}

fn rewind<C: Writable, O: NetObject + Clone>(
    rule: Res<Registered<C, O>>,
    timeline: Res<Timeline>,
    mut tracked: Query<(&mut Track<O>, &mut C)>,
) {
    let Some(replay) = timeline.replay else { return };
    for (mut track, mut component) in &mut tracked {
        (rule.0.form.write)(track.0.rewind(replay).clone(), &mut component);
    }
}

fn record<C: Writable, O: NetObject + Clone>(
    net: Res<NetClient>,
    rule: Res<Registered<C, O>>,
    tick: Res<FixedTick>,
    mut tracked: Query<(Entity, &mut Track<O>, &mut C)>,
    mut corrections: MessageWriter<Corrected>,
) {
    let Some(link) = &net.link else { return };
    for (entity, mut track, mut component) in &mut tracked {
        // Only a replay can be overruled, so a new tick is no change by itself.
        let component = if tick.is_replay() { &mut *component } else { component.bypass_change_detection() };
        let (found, _) = link.directory.mapping(|| rule.0.form.edit(component, |it| track.0.record(tick.get(), it)));
        corrections.write_batch(found.map(|correction| Corrected { entity, correction }));
    }
}

fn show<C: Writable, O: NetObject + Clone>(
    net: Res<NetClient>,
    rule: Res<Registered<C, O>>,
    mut tracked: Query<(&Track<O>, &mut C, Shown<C>)>,
) {
    let Some(client) = net.client() else { return };
    for (track, mut component, shown) in &mut tracked {
        match (rule.0.drawing, shown) {
            (Some(Drawing::InPlace), _) => (rule.0.form.write)(track.0.shown(client, net.now), &mut component),
            (_, Some(mut shown)) => shown.set((rule.0.form.build)(track.0.shown(client, net.now))),
            _ => {}
        }
    }
}

#[derive(Component)]
struct LocalTrack<T: Component + Clone>(History<T>);

type RollsBack = Or<(With<Predicted>, With<IsResource>)>;

pub(crate) fn install_local<T: Component<Mutability = Mutable> + Clone>(app: &mut App) {
    app.add_systems(Phase::Compare, end_local::<T>)
        .add_systems(Phase::Rewind, rewind_local::<T>)
        .add_systems(Phase::Record, record_local::<T>);
}

fn end_local<T: Writable + Clone>(
    timeline: Res<Timeline>,
    tracked: Query<Entity, With<LocalTrack<T>>>,
    current: Query<(), (With<T>, RollsBack)>,
    mut commands: Commands,
) {
    for entity in tracked.iter().filter(|&entity| !timeline.is_steered || !current.contains(entity)) {
        commands.entity(entity).try_remove::<LocalTrack<T>>();
    }
}

fn rewind_local<T: Writable + Clone>(timeline: Res<Timeline>, mut tracked: Query<(&LocalTrack<T>, &mut T)>) {
    let Some(replay) = timeline.replay else { return };
    for (track, mut value) in &mut tracked {
        value.clone_from(track.0.get(replay.start()));
    }
}

fn record_local<T: Writable + Clone>(
    (timeline, tick): (Res<Timeline>, Res<FixedTick>),
    mut values: Query<(Entity, &mut T, Option<&mut LocalTrack<T>>), RollsBack>,
    mut commands: Commands,
) {
    let tick = tick.get();
    for (entity, mut value, track) in &mut values {
        match track {
            // One that did not exist yet stands at its first state until its tick comes.
            Some(track) if tick <= track.0.oldest_tick() => value.clone_from(track.0.get(tick)),
            Some(mut track) => track.0.record(tick, &value),
            None => {
                _ = commands.entity(entity).try_insert(LocalTrack(History::new(tick, value.clone(), timeline.settings)))
            }
        }
    }
}
