//! Components as subobjects of their entity's root.

use bevy_app::App;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityIndexSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::entities::{Marked, ReplicatedResource};
use super::resource::{NetServer, Outbound, Step, TickDue};
use crate::error::{Cause, NetError};
use crate::rule::{Form, NetObject, Rule};
use crate::setup;

/// The components that an entity must have (`true`) or lack.
type Filter = Vec<(ComponentId, bool)>;

#[derive(Resource)]
struct Kind<C: Component, O: NetObject> {
    form: Form<C, O>,
    /// An entity is covered if it passes any.
    filters: Vec<Filter>,
    /// Entities that have gained or lost a component that a filter names.
    refiltered: EntityIndexSet,
    names_entities: bool,
}

pub(crate) fn install<C: Component, O: NetObject>(rule: Rule<C, O>, app: &mut App) {
    let world = app.world_mut();
    let mut register = |filter: &crate::rule::Filter| -> Filter {
        filter.iter().map(|condition| ((condition.register)(world), condition.is_present)).collect()
    };
    let filters: Vec<_> = rule.filters.iter().map(&mut register).collect();
    for &(component, _) in filters.iter().flatten() {
        watch_filter::<C, O>(world, component);
    }
    world.insert_resource(Kind { form: rule.form, filters, refiltered: EntityIndexSet::new(), names_entities: false });
    if setup::is_resource::<C>(world) {
        mark_resource::<C>(world);
    }
    // Removals come through an observer, as Bevy's own record of them expires sooner than a slow tick comes.
    let changes = store_changes::<C, O>.run_if(resource_equals(TickDue(true)));
    app.add_observer(store_last::<C, O>)
        .add_observer(|remove: On<Remove<C>>, mut net: ResMut<NetServer>| net.forget::<O>(remove.entity))
        .add_systems(Outbound, (store_arrivals::<C, O>, changes).in_set(Step::Components));
}

fn watch_filter<C: Component, O: NetObject>(world: &mut World, component: ComponentId) {
    let added = |add: On<Add<()>>, mut kind: ResMut<Kind<C, O>>| _ = kind.refiltered.insert(add.entity);
    let removed = |remove: On<Remove<()>>, mut kind: ResMut<Kind<C, O>>| _ = kind.refiltered.insert(remove.entity);
    world.spawn(Observer::new(added).with_component(component));
    world.spawn(Observer::new(removed).with_component(component));
}

fn mark_resource<C: Component>(world: &mut World) {
    world.add_observer(|add: On<Add<C>>, mut commands: Commands| {
        commands.entity(add.entity).try_insert(ReplicatedResource);
    });
    let id = world.register_component::<C>();
    if let Some(entity) = world.resource_entities().get(id) {
        world.entity_mut(entity).insert(ReplicatedResource);
    }
}

impl NetServer {
    fn forget<O: NetObject>(&mut self, entity: Entity) {
        if let Ok(id) = self.directory.component::<O>(entity) {
            self.directory.remove_component(id);
            self.doomed_components.push(id);
        }
    }
}

#[derive(SystemParam)]
struct Store<'w, C: Component, O: NetObject> {
    net: ResMut<'w, NetServer>,
    kind: ResMut<'w, Kind<C, O>>,
    errors: MessageWriter<'w, NetError>,
}

impl<C: Component, O: NetObject> Store<'_, C, O> {
    fn store(&mut self, entity: Entity, value: &C, archetype: &Archetype) {
        let passes = |filter: &Filter| filter.iter().all(|&(id, is_present)| archetype.contains(id) == is_present);
        if !self.kind.filters.iter().any(passes) {
            self.net.forget::<O>(entity);
        } else if let Err(cause) = self.sync(entity, value) {
            self.errors.write(NetError::new::<C>(entity, cause));
        }
    }

    fn sync(&mut self, entity: Entity, value: &C) -> Result<(), Cause> {
        let (object, form) = (self.net.object::<O>(entity), self.kind.form);
        let NetServer { server, directory, .. } = &mut *self.net;
        let (attached, lookups) = directory.mapping(|| {
            form.read(value, |value| match object {
                Some(object) => Ok::<_, Cause>(server.sync(object, value).map(|()| None)?),
                None => Ok(Some(server.attach(directory.root(entity)?, value)?)),
            })
        });
        self.kind.names_entities |= lookups.any;
        if let Some(object) = attached? {
            directory.add_component(entity, O::OBJECT_ID, object.id());
        }
        Ok(())
    }
}

/// Stores what has to be looked at although it may not have changed.
fn store_arrivals<C: Component, O: NetObject>(
    mut store: Store<C, O>,
    values: Query<(Entity, &C, &Archetype), Allow<Disabled>>,
    due: Res<TickDue>,
    changed: Query<(), (Changed<C>, Marked)>,
) {
    let mut entities = std::mem::take(&mut store.kind.refiltered);
    entities.extend(store.net.arrived.iter().filter(|&&entity| values.contains(entity)));
    if store.net.has_late_arrival && store.kind.names_entities {
        entities.extend(values.iter().map(|(entity, ..)| entity));
    }
    for (entity, value, archetype) in entities.drain(..).filter_map(|entity| values.get(entity).ok()) {
        // At a tick, what has changed is left to `store_changes`.
        if store.net.directory.root(entity).is_ok() && !(due.0 && changed.contains(entity)) {
            store.store(entity, value, archetype);
        }
    }
}

/// Bevy says which components were touched since the last tick, and netblob which of their fields differ.
fn store_changes<C: Component, O: NetObject>(
    mut store: Store<C, O>,
    changed: Query<(Entity, &C, &Archetype), (Changed<C>, Marked)>,
) {
    for (entity, value, archetype) in &changed {
        store.store(entity, value, archetype);
    }
}

/// An entity takes its last values along, even if it is despawned in its first frame.
fn store_last<C: Component, O: NetObject>(
    despawn: On<Despawn<C>>,
    mut store: Store<C, O>,
    values: Query<(&C, &Archetype), Allow<Disabled>>,
) {
    if store.net.directory.root(despawn.entity).is_ok()
        && let Ok((value, archetype)) = values.get(despawn.entity)
    {
        store.store(despawn.entity, value, archetype);
    }
}
