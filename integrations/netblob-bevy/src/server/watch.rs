//! Keeps netblob in step with a kind of settings component, as it comes, changes and goes.

use bevy_app::App;
use bevy_ecs::entity::{EntityHashMap, EntityIndexSet};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use netblob::{ConnectionId, Error, ObjectId};

use super::resource::{NetServer, Outbound, Step};
use crate::error::NetError;

/// What a setting is about: a replicated entity's root, or a session's connection.
pub(super) trait Subject: Copy + PartialEq + Send + Sync {
    fn of(entity: Entity, net: &NetServer) -> Option<Self>;
}

impl Subject for ObjectId {
    fn of(entity: Entity, net: &NetServer) -> Option<Self> {
        net.directory.root(entity).ok()
    }
}

impl Subject for ConnectionId {
    fn of(entity: Entity, net: &NetServer) -> Option<Self> {
        net.connection(entity).ok()
    }
}

/// A change is a `retract` of the old value and an `apply` of the new. Clients see only the outcome.
pub(super) trait Setting: Component + Clone {
    type Subject: Subject;

    fn apply(&self, subject: Self::Subject, net: &mut NetServer) -> Result<(), Error>;

    fn retract(&self, subject: Self::Subject, net: &mut NetServer) -> Result<(), Error>;

    /// Whether it names an entity that passes the test. It is applied again when such a one joins or arrives.
    fn names(&self, _test: impl Fn(&Entity) -> bool) -> bool {
        false
    }
}

#[derive(Resource)]
struct Watch<S: Setting> {
    applied: EntityHashMap<(S::Subject, S)>,
    stale: EntityIndexSet,
    /// The settings of entities that were despawned in this frame, which their last blobs and state still obey.
    last: EntityHashMap<S>,
}

pub(super) fn watch<S: Setting>(app: &mut App) {
    let keep_last = |despawn: On<Despawn<S>>, settings: Query<&S, Allow<Disabled>>, mut watch: ResMut<Watch<S>>| {
        watch.last.extend(settings.get(despawn.entity).ok().map(|setting| (despawn.entity, setting.clone())));
    };
    let (applied, last) = (EntityHashMap::new(), EntityHashMap::new());
    app.insert_resource(Watch::<S> { applied, stale: EntityIndexSet::new(), last })
        .add_observer(keep_last)
        .add_observer(|remove: On<Remove<S>>, mut watch: ResMut<Watch<S>>| _ = watch.stale.insert(remove.entity))
        .add_systems(Outbound, (find_stale::<S>, refresh::<S>).chain().in_set(Step::Settings));
}

fn find_stale<S: Setting>(
    mut watch: ResMut<Watch<S>>,
    net: Res<NetServer>,
    changed: Query<Entity, (Changed<S>, Allow<Disabled>)>,
    present: Query<(), (With<S>, Allow<Disabled>)>,
) {
    let Watch { applied, stale, .. } = &mut *watch;
    stale.extend(&changed);
    if net.arrived.is_empty() && net.joined.is_empty() {
        return;
    }
    let is_new = |entity: &Entity| net.arrived.contains(entity) || net.joined.contains(entity);
    stale.extend(net.arrived.iter().chain(&net.joined).filter(|&&entity| present.contains(entity)));
    stale.extend(applied.iter().filter(|(_, (_, setting))| setting.names(is_new)).map(|(&entity, _)| entity));
}

/// Everything is retracted before anything is applied, so that two entities can swap places in a chain of owners.
fn refresh<S: Setting>(
    mut watch: ResMut<Watch<S>>,
    mut net: ResMut<NetServer>,
    settings: Query<&S, Allow<Disabled>>,
    mut errors: MessageWriter<NetError>,
) {
    let Watch { applied, stale, last } = &mut *watch;
    let mut report = |entity: Entity, result: Result<(), Error>| {
        errors.write_batch(result.err().map(|error| NetError::new::<S>(entity, error)));
    };
    for &entity in stale.iter() {
        if let Some((subject, old)) = applied.remove(&entity)
            && Subject::of(entity, &net) == Some(subject)
        {
            report(entity, old.retract(subject, &mut net));
        }
    }
    for entity in stale.drain(..) {
        if let Some((subject, new)) = Subject::of(entity, &net).zip(settings.get(entity).ok().or(last.get(&entity))) {
            report(entity, new.apply(subject, &mut net));
            if !last.contains_key(&entity) {
                applied.insert(entity, (subject, new.clone()));
            }
        }
    }
    last.clear();
}
