//! Which items of a collection changed, for the client's code.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;
#[cfg(any(feature = "std", feature = "indexmap"))]
use core::hash::{BuildHasher, Hash};
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet};

/// What happened to one item, named by its position or its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemChange<K> {
    /// It is only in the new collection.
    Added(K),
    /// It is in both, with different values.
    Changed(K),
    /// It is only in the old collection.
    Removed(K),
}

/// A collection that [`diff`] can compare. Only netblob implements it.
pub trait Diff: Sealed {
    /// What names an item: a position, or a reference to a key.
    type Key<'a>
    where
        Self: 'a;

    #[doc(hidden)]
    fn diff<'a>(old: &'a Self, new: &'a Self) -> impl Iterator<Item = ItemChange<Self::Key<'a>>>;
}

/// Not exported, so that [`Diff`] can grow.
pub trait Sealed {}

/// The items that differ between two versions of a list, map or set: a `notify` field's `old`
/// value and its current one, say.
pub fn diff<'a, C: Diff + ?Sized>(old: &'a C, new: &'a C) -> impl Iterator<Item = ItemChange<C::Key<'a>>> {
    C::diff(old, new)
}

fn change<K, V: PartialEq>(key: K, old: Option<V>, new: Option<V>) -> Option<ItemChange<K>> {
    match (old, new) {
        (old, new) if old == new => None,
        (None, _) => Some(ItemChange::Added(key)),
        (_, None) => Some(ItemChange::Removed(key)),
        _ => Some(ItemChange::Changed(key)),
    }
}

macro_rules! by_position {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<T, $($generics)*> Sealed for $list {}

        impl<T: PartialEq, $($generics)*> Diff for $list {
            type Key<'a> = usize where Self: 'a;

            fn diff<'a>(old: &'a Self, new: &'a Self) -> impl Iterator<Item = ItemChange<usize>> {
                (0..old.len().max(new.len())).filter_map(|at| change(at, old.get(at), new.get(at)))
            }
        }
    )*};
}

by_position! {
    [] [T];
    [const N: usize] [T; N];
    [] Vec<T>;
    [] VecDeque<T>;
    [] Box<[T]>;
    [] alloc::rc::Rc<[T]>;
    [] alloc::sync::Arc<[T]>;
}

#[cfg(feature = "smallvec")]
by_position! {
    [const N: usize] smallvec::SmallVec<[T; N]>;
}

#[cfg(feature = "arrayvec")]
by_position! {
    [const N: usize] arrayvec::ArrayVec<T, N>;
}

macro_rules! by_key {
    ($([$($generics:tt)*] $keyed:ty: $keys:ident;)*) => {$(
        impl<$($generics)*> Sealed for $keyed {}

        impl<$($generics)*> Diff for $keyed {
            type Key<'a> = &'a K where Self: 'a;

            fn diff<'a>(old: &'a Self, new: &'a Self) -> impl Iterator<Item = ItemChange<&'a K>> {
                let added = new.$keys().filter(|&key| old.get(key).is_none());
                old.$keys().chain(added).filter_map(|key| change(key, old.get(key), new.get(key)))
            }
        }
    )*};
}

by_key! {
    [K: Ord, V: PartialEq] BTreeMap<K, V>: keys;
    [K: Ord] BTreeSet<K>: iter;
}

#[cfg(feature = "std")]
by_key! {
    [K: Eq + Hash, V: PartialEq, S: BuildHasher] HashMap<K, V, S>: keys;
    [K: Eq + Hash, S: BuildHasher] HashSet<K, S>: iter;
}

#[cfg(feature = "indexmap")]
by_key! {
    [K: Eq + Hash, V: PartialEq, S: BuildHasher] indexmap::IndexMap<K, V, S>: keys;
    [K: Eq + Hash, S: BuildHasher] indexmap::IndexSet<K, S>: iter;
}
