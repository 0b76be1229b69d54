//! How a component is replicated: in what form, on which entities, and what a client does with it.

mod built_in;
mod form;

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;

pub use built_in::NetChildOf;
#[cfg(feature = "transform")]
pub use built_in::NetTransform;
pub(crate) use form::Form;
pub use form::{AnyComponent, Conversion, NetObject};

/// How the component `C` is replicated as the object `O`, for [`NetApp::add_rule`](crate::NetApp::add_rule).
///
/// Rules for the same two types add up: the component is sent if any of them covers the entity.
#[must_use]
pub struct Rule<C, O = C> {
    pub(crate) form: Form<C, O>,
    /// Never empty.
    pub(crate) filters: Vec<Filter>,
    pub(crate) drawing: Option<Drawing>,
    pub(crate) linked: Option<LinkedEntities>,
    pub(crate) install_prediction: Option<fn(&mut App)>,
}

/// A resource: the components and resources that have a rule. A saved game needs just these.
#[derive(Resource, Debug, Default)]
pub struct ReplicatedTypes(pub(crate) Vec<TypeId>);

impl ReplicatedTypes {
    /// Their types, for the allowlist of a scene builder.
    pub fn iter(&self) -> impl Iterator<Item = TypeId> {
        self.0.iter().copied()
    }
}

/// All the rules for two types, as one.
#[derive(Resource)]
pub(crate) struct Registered<C: Component, O: NetObject>(pub(crate) Rule<C, O>);

/// Conditions that must all hold.
pub(crate) type Filter = Vec<Condition>;

#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub(crate) register: fn(&mut World) -> ComponentId,
    pub(crate) is_present: bool,
}

/// Where the value to draw is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Drawing {
    Beside,
    InPlace,
}

/// The entities that Bevy despawns with another through one relationship.
#[derive(Clone, Copy)]
pub(crate) struct LinkedEntities {
    pub(crate) list: fn(EntityRef<'_>) -> Vec<Entity>,
    pub(crate) unlink: fn(&mut EntityWorldMut<'_>),
}

impl LinkedEntities {
    pub(crate) fn through<R: Relationship>() -> Self {
        let list = |target: EntityRef<'_>| {
            let sources = target.get::<R::RelationshipTarget>().filter(|_| R::RelationshipTarget::LINKED_SPAWN);
            sources.into_iter().flat_map(RelationshipTarget::iter).collect()
        };
        Self { list, unlink: |source| _ = source.remove::<R>() }
    }
}

impl<C: AnyComponent + NetObject> Rule<C> {
    /// For a component or resource that derives `Replicated`.
    pub fn plain() -> Self {
        Self::from_form(Form::plain())
    }
}

impl<C: AnyComponent, O: Conversion<C>> Rule<C, O> {
    /// For a component or resource of another crate, which is sent as an `O`.
    pub fn converted() -> Self {
        Self::from_form(Form::converted())
    }
}

impl<C: Component, O> Rule<C, O> {
    fn from_form(form: Form<C, O>) -> Self {
        Self { form, filters: vec![Filter::new()], drawing: None, linked: None, install_prediction: None }
    }

    /// Covers only the entities that also have a `T`. Clients lose the component while an entity is not covered.
    pub fn with<T: Component>(self) -> Self {
        self.only_if(Condition { register: World::register_component::<T>, is_present: true })
    }

    /// Covers only the entities that have no `T`.
    pub fn without<T: Component>(self) -> Self {
        self.only_if(Condition { register: World::register_component::<T>, is_present: false })
    }

    fn only_if(mut self, condition: Condition) -> Self {
        self.filters[0].push(condition);
        self
    }

    /// On a client, keeps the value to draw in an [`Interpolated<C>`](crate::Interpolated) beside the newest one.
    pub fn interpolated(self) -> Self {
        Self { drawing: Some(Drawing::Beside), ..self }
    }

    /// On a client, keeps the value to draw in the component itself, for one that the engine reads. A host's and a
    /// predicted entity's stay as they are simulated.
    pub fn interpolated_in_place(self) -> Self {
        Self { drawing: Some(Drawing::InPlace), ..self }
    }

    /// For a relationship, whose entity is [`Mapped`](crate::mapping::Mapped). A replica has it only while the client
    /// holds its target, and does not go with a target that the client loses.
    pub fn relationship(self) -> Self
    where
        C: Relationship,
    {
        Self { linked: Some(LinkedEntities::through::<C>()), ..self }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.filters.extend(other.filters);
        self.drawing = other.drawing.or(self.drawing);
        self.install_prediction = other.install_prediction.or(self.install_prediction);
        self.linked = other.linked.or(self.linked);
    }
}

impl<C, O> Clone for Rule<C, O> {
    fn clone(&self) -> Self {
        Self { filters: self.filters.clone(), ..*self }
    }
}
