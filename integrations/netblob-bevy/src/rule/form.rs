//! Between a component and the object that is sent for it.

use bevy_ecs::component::{Immutable, Mutable};
use bevy_ecs::prelude::*;
use netblob::Replicated;

/// A type that derives `Replicated`, and can be shared between threads. Every such type has this trait.
pub trait NetObject: Replicated<Change: Send + Sync> + Send + Sync {}

impl<O: Replicated<Change: Send + Sync> + Send + Sync> NetObject for O {}

/// A component or resource, mutable or not. Every one has this trait.
pub trait AnyComponent: Component<Mutability: Access<Self>> + Sized {}

impl<C: Component<Mutability: Access<C>>> AnyComponent for C {}

/// The object that is sent for `C`, a component that cannot derive `Replicated`.
pub trait Conversion<C>: NetObject {
    /// What is sent of a component.
    fn from_component(component: &C) -> Self;

    /// A new component.
    fn into_component(self) -> C;

    /// Updates a mutable component. Override it to keep the parts that are not sent.
    fn write_to(self, component: &mut C) {
        *component = self.into_component();
    }
}

type GetMut<C> = fn(&mut World, Entity) -> Option<Mut<'_, C>>;

/// Lets generic code borrow a component mutably if it is mutable.
pub trait Access<C> {
    #[doc(hidden)]
    const GET_MUT: Option<GetMut<C>>;
}

impl<C: Component<Mutability = Mutable>> Access<C> for Mutable {
    const GET_MUT: Option<GetMut<C>> = Some(World::get_mut::<C>);
}

impl<C> Access<C> for Immutable {
    const GET_MUT: Option<GetMut<C>> = None;
}

/// A plain component is its own object, and is neither copied nor required to be `Clone`.
pub(crate) struct Form<C, O> {
    read: fn(&C, &mut dyn FnMut(&O)),
    edit: fn(&mut C, &mut dyn FnMut(&mut O)),
    pub(crate) build: fn(O) -> C,
    pub(crate) write: fn(O, &mut C),
    pub(crate) get_mut: Option<GetMut<C>>,
}

impl<C: AnyComponent> Form<C, C> {
    pub(super) fn plain() -> Self {
        Self {
            read: |component, job| job(component),
            edit: |component, job| job(component),
            build: |object| object,
            write: |object, component| *component = object,
            get_mut: C::Mutability::GET_MUT,
        }
    }
}

impl<C: AnyComponent, O: Conversion<C>> Form<C, O> {
    pub(super) fn converted() -> Self {
        Self {
            read: |component, job| job(&O::from_component(component)),
            edit: |component, job| {
                let mut object = O::from_component(component);
                job(&mut object);
                object.write_to(component);
            },
            build: O::into_component,
            write: O::write_to,
            get_mut: C::Mutability::GET_MUT,
        }
    }
}

impl<C, O> Form<C, O> {
    #[inline]
    pub(crate) fn read<T>(&self, component: &C, mut job: impl FnMut(&O) -> T) -> T {
        let mut result = None;
        (self.read)(component, &mut |object| result = Some(job(object)));
        result.expect("every form runs the job")
    }

    #[inline]
    pub(crate) fn edit<T>(&self, component: &mut C, mut job: impl FnMut(&mut O) -> T) -> T {
        let mut result = None;
        (self.edit)(component, &mut |object| result = Some(job(object)));
        result.expect("every form runs the job")
    }
}

impl<C, O> Clone for Form<C, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, O> Copy for Form<C, O> {}
