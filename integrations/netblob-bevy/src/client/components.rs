//! A replica's components, by their type.

use std::any::{Any, TypeId};
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use netblob::{Client, Error, NetTypeId, Notify, ObjectId, Tick};

use super::insertion::Part;
use super::replicas::Predicted;
use super::scene::{Interpolated, Moment};
use crate::directory::Directory;
use crate::error::NetError;
use crate::mapping::Lookups;
use crate::rule::{Drawing, LinkedEntities, NetObject, Rule};
use crate::setup;

/// A message on the client: a `notify` field of a `C` has arrived. The component already has the new value.
///
/// A component's first values are no change, so only `notify = always` reports them.
#[derive(Message)]
#[non_exhaustive]
pub struct Notified<C: NetObject> {
    /// The replica. It exists for as long as this can be read.
    pub entity: Entity,
    /// The field, with its old value.
    pub change: C::Change,
    /// The server's tick.
    pub tick: Tick,
}

/// How much of a subobject is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// It is new to its entity.
    Fresh,
    Changes,
    /// An entity that it names has come.
    Whole,
}

/// For a component that is not updated in place, the object as it was last read: its notifies' old values.
pub(super) type Copies = HashMap<ObjectId, Box<dyn Any + Send + Sync>>;

/// A subobject that has come or changed, and what it takes to read it.
pub(super) struct Arrival<'a> {
    pub(super) world: &'a mut World,
    pub(super) client: &'a mut Client,
    pub(super) directory: &'a Directory,
    pub(super) copies: &'a mut Copies,
    pub(super) entity: Entity,
    pub(super) id: ObjectId,
    pub(super) tick: Tick,
    pub(super) extent: Extent,
    /// The game's own systems write the component, as a host's do.
    pub(super) is_simulated: bool,
}

/// What is left to do after a read. Whatever runs the game's observers waits until every entity of the frame is known.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) inserts: Vec<Part>,
    /// It is a relationship whose target is not here.
    pub(super) is_dangling: bool,
    pub(super) has_notified: bool,
    pub(super) lookups: Lookups,
}

/// A [`Rule`] without its types.
pub(super) trait Kind: Send + Sync {
    fn read(&self, arrival: &mut Arrival<'_>) -> Outcome;

    /// Writes the value to draw.
    fn draw(&self, world: &mut World, entity: Entity, id: ObjectId, moment: Moment<'_>, is_simulated: bool);

    fn remove(&self, entity: &mut EntityWorldMut<'_>, is_simulated: bool);

    fn traits(&self) -> &Traits;
}

pub(super) struct Traits {
    /// The component, and what may stand beside it.
    pub(super) types: [TypeId; 2],
    pub(super) is_drawn: bool,
    pub(super) resource: Option<ComponentId>,
    has_notifies: bool,
}

#[derive(Resource, Clone)]
pub(super) struct Kinds {
    by_id: Arc<HashMap<NetTypeId, Arc<dyn Kind>>>,
    pub(super) relationships: Arc<Vec<LinkedEntities>>,
}

impl Default for Kinds {
    /// A game may well parent replicas itself.
    fn default() -> Self {
        Self { by_id: Arc::default(), relationships: Arc::new(vec![LinkedEntities::through::<ChildOf>()]) }
    }
}

impl Kinds {
    pub(super) fn get(&self, id: NetTypeId) -> Option<&dyn Kind> {
        self.by_id.get(&id).map(|kind| &**kind)
    }
}

pub(crate) fn install<C: Component, O: NetObject>(rule: Rule<C, O>, app: &mut App) {
    let world = app.world_mut();
    let traits = Traits {
        types: [TypeId::of::<C>(), TypeId::of::<Interpolated<C>>()],
        is_drawn: rule.drawing.is_some(),
        resource: setup::is_resource::<C>(world).then(|| world.register_component::<C>()),
        has_notifies: O::LAYOUT.fields().any(|field| field.notify != Notify::Never),
    };
    let mut kinds = world.get_resource_or_init::<Kinds>();
    Arc::make_mut(&mut kinds.relationships).extend(rule.linked);
    Arc::make_mut(&mut kinds.by_id).insert(O::OBJECT_ID, Arc::new(Typed { rule, traits }));
}

struct Typed<C, O> {
    rule: Rule<C, O>,
    traits: Traits,
}

type Changes<O> = Result<Vec<<O as netblob::Replicated>::Change>, Error>;

impl<C: Component, O: NetObject> Typed<C, O> {
    fn is_predicted(&self, world: &World, entity: Entity) -> bool {
        self.rule.install_prediction.is_some()
            && world.get_entity(entity).is_ok_and(|entity| entity.contains::<Predicted>() && entity.contains::<C>())
    }

    /// The usual case: writes the fields that arrived into the component, if it is there and can be written.
    fn update(&self, arrival: &mut Arrival<'_>) -> Option<Changes<O>> {
        let Arrival { world, client, entity, id, extent, .. } = arrival;
        let mut component = self.rule.form.get_mut?(world, *entity)?;
        Some(self.rule.form.edit(&mut component, |object| match extent {
            Extent::Whole => client.reset(*id, object),
            _ => client.apply(*id, object),
        }))
    }

    /// Makes whatever the entity lacks or cannot update, and takes the notifies from a copy.
    fn rebuild(&self, arrival: &mut Arrival<'_>, is_updated: bool, inserts: &mut Vec<Part>) -> Changes<O> {
        let Arrival { world, client, copies, entity, id, extent, is_simulated, .. } = arrival;
        let (is_fresh, target) = (*extent == Extent::Fresh, world.entity(*entity));
        let is_drawn_in_place = self.rule.drawing == Some(Drawing::InPlace) && target.contains::<C>() && !is_fresh;
        let newest = || client.try_get(*id).map(self.rule.form.build);
        if !*is_simulated && !is_drawn_in_place {
            inserts.push(Part::new(newest()?));
        }
        if self.rule.drawing == Some(Drawing::Beside) && (is_fresh || !target.contains::<Interpolated<C>>()) {
            inserts.push(Part::new(Interpolated::new(newest()?)));
        }
        if !self.traits.has_notifies && !is_updated {
            return Ok(Vec::new());
        }
        let mut copy = match copies.remove(id).and_then(|copy| copy.downcast::<O>().ok()) {
            Some(copy) => copy,
            None => Box::new(client.try_get(*id)?),
        };
        let changes = client.apply(*id, &mut *copy);
        if !is_updated {
            copies.insert(*id, copy);
        }
        changes
    }
}

impl<C: Component, O: NetObject> Kind for Typed<C, O> {
    fn read(&self, arrival: &mut Arrival<'_>) -> Outcome {
        arrival.is_simulated |= self.is_predicted(arrival.world, arrival.entity);
        let is_updated =
            self.rule.form.get_mut.is_some() && self.rule.drawing != Some(Drawing::InPlace) && !arrival.is_simulated;
        let mut inserts = Vec::new();
        let (changes, lookups) = arrival.directory.mapping(|| {
            let updated = (is_updated && arrival.extent != Extent::Fresh).then(|| self.update(arrival)).flatten();
            updated.unwrap_or_else(|| self.rebuild(arrival, is_updated, &mut inserts))
        });
        let Arrival { entity, tick, .. } = *arrival;
        let has_notified = changes.as_ref().is_ok_and(|changes| !changes.is_empty());
        match changes {
            Ok(changes) if has_notified => {
                let messages = changes.into_iter().map(|change| Notified::<O> { entity, change, tick });
                arrival.world.write_message_batch(messages);
            }
            Ok(_) => {}
            Err(error) => _ = arrival.world.write_message(NetError::new::<C>(entity, error)),
        }
        Outcome { inserts, is_dangling: self.rule.linked.is_some() && lookups.failed, has_notified, lookups }
    }

    fn draw(&self, world: &mut World, entity: Entity, id: ObjectId, moment: Moment<'_>, is_simulated: bool) {
        let form = self.rule.form;
        if !is_simulated && self.is_predicted(world, entity) {
            return;
        }
        match self.rule.drawing {
            Some(Drawing::Beside) => {
                if let Some((mut shown, object)) = world.get_mut::<Interpolated<C>>(entity).zip(moment.read(id)) {
                    shown.set((form.build)(object));
                }
            }
            Some(Drawing::InPlace) if !is_simulated => match (form.get_mut, moment.read(id)) {
                (Some(get_mut), Some(object)) => _ = get_mut(world, entity).map(|mut it| (form.write)(object, &mut it)),
                (None, Some(object)) => _ = world.modify_component(entity, |it| (form.write)(object, it)),
                (_, None) => {}
            },
            _ => {}
        }
    }

    fn remove(&self, entity: &mut EntityWorldMut<'_>, is_simulated: bool) {
        if is_simulated {
            entity.remove::<Interpolated<C>>();
        } else {
            entity.remove::<(C, Interpolated<C>)>();
        }
    }

    fn traits(&self) -> &Traits {
        &self.traits
    }
}
