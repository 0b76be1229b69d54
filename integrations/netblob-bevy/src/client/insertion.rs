//! Inserts several components as one bundle, so that an observer of any of them finds them all.
//!
//! Bevy has no safe call for a bundle that is put together at run time. But it adds a component's *required* components
//! in the same step, and asks for those at run time. So each set of types is given a carrier: a marker that requires
//! just those types, with constructors that hand out the values.

use std::any::{Any, TypeId};
use std::cell::RefCell;

use bevy_ecs::component::{ComponentCloneBehavior, ComponentId, Immutable, RequiredComponentsRegistrator, StorageType};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;

/// A component of any type.
pub(super) struct Part {
    type_id: TypeId,
    value: Box<dyn Any + Send>,
    require: fn(&mut RequiredComponentsRegistrator),
    insert: fn(&mut EntityWorldMut<'_>, Box<dyn Any + Send>),
}

impl Part {
    pub(super) fn new<C: Component>(value: C) -> Self {
        Self {
            type_id: TypeId::of::<C>(),
            value: Box::new(value),
            require: |required| required.register_required(unload::<C>),
            insert: |entity, value| _ = entity.insert(unbox::<C>(value)),
        }
    }

    pub(super) fn type_id(&self) -> TypeId {
        self.type_id
    }
}

thread_local! {
    /// The parts of the carrier that is being inserted. Bevy takes them all before it runs a hook or an observer.
    static CARGO: RefCell<Vec<Part>> = const { RefCell::new(Vec::new()) };
}

fn unload<C: Component>() -> C {
    CARGO.with_borrow_mut(|cargo| {
        let at = cargo.iter().position(|part| part.type_id == TypeId::of::<C>());
        unbox(cargo.swap_remove(at.expect("a carrier is inserted only with its cargo")).value)
    })
}

fn unbox<C: Component>(value: Box<dyn Any + Send>) -> C {
    *value.downcast().expect("a part holds a value of its own type")
}

struct Carrier<const ROW: usize, const COLUMN: usize>;

impl<const ROW: usize, const COLUMN: usize> Component for Carrier<ROW, COLUMN> {
    const STORAGE_TYPE: StorageType = StorageType::SparseSet;
    type Mutability = Immutable;

    fn register_required_components(_: ComponentId, required: &mut RequiredComponentsRegistrator) {
        require_cargo(required);
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Ignore
    }
}

fn require_cargo(required: &mut RequiredComponentsRegistrator) {
    CARGO.with_borrow(|cargo| cargo.iter().for_each(|part| (part.require)(required)));
}

type Carry = fn(&mut EntityWorldMut<'_>);

fn carry<const ROW: usize, const COLUMN: usize>(entity: &mut EntityWorldMut<'_>) {
    entity.insert(Carrier::<ROW, COLUMN>);
    remove_carrier(entity, TypeId::of::<Carrier<ROW, COLUMN>>());
}

fn remove_carrier(entity: &mut EntityWorldMut<'_>, carrier: TypeId) {
    if let Some(id) = entity.world().components().get_id(carrier).filter(|_| entity.is_spawned()) {
        entity.remove_by_id(id);
    }
}

macro_rules! carriers {
    ($($row:literal)*) => {
        [$([
            carry::<$row, 0>, carry::<$row, 1>, carry::<$row, 2>, carry::<$row, 3>,
            carry::<$row, 4>, carry::<$row, 5>, carry::<$row, 6>, carry::<$row, 7>,
        ]),*]
    };
}

static CARRIERS: [[Carry; 8]; 32] =
    carriers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// The carrier of each sorted set of types. Bevy fixes a component's requirements once for each world.
#[derive(Resource, Default)]
struct Assigned(HashMap<Vec<TypeId>, Carry>);

impl Assigned {
    fn carrier(&mut self, parts: &[Part]) -> Option<Carry> {
        let mut types: Vec<_> = parts.iter().map(Part::type_id).collect();
        types.sort_unstable();
        if let Some(&carry) = self.0.get(&types) {
            return Some(carry);
        }
        let carriers = CARRIERS.as_flattened();
        let &carry = carriers.get(self.0.len())?;
        self.0.insert(types, carry);
        if self.0.len() == carriers.len() {
            log::warn!("{} sets of components have arrived: any other is inserted one by one", carriers.len());
        }
        Some(carry)
    }
}

/// Adds the parts that the entity lacks in one step, and then replaces the others. All are of different types.
pub(super) fn insert(world: &mut World, entity: Entity, parts: Vec<Part>) {
    let Ok(target) = world.get_entity(entity) else { return };
    let (mut single, mut new): (Vec<_>, Vec<_>) = parts.into_iter().partition(|it| target.contains_type_id(it.type_id));
    if new.len() > 1
        && let Some(carry) = world.get_resource_or_init::<Assigned>().carrier(&new)
    {
        CARGO.set(new);
        carry(&mut world.entity_mut(entity));
    } else {
        new.append(&mut single);
        single = new;
    }
    for part in single {
        // An observer may have despawned it.
        if let Ok(mut target) = world.get_entity_mut(entity) {
            (part.insert)(&mut target, part.value);
        }
    }
}
