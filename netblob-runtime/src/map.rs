//! The runtime's tables: hash maps, sorted keys, and vectors with an index type of their own.

/// The fixed seed makes runs repeatable. Keys that a client chooses go in a `BTreeMap` instead.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// Where each key of a list stands in it, sorted by key.
///
/// Each type that is sorted, or collected into a `BTreeMap`, adds about 4 KB to a page's download. Code that runs once
/// for a connection shares this one.
pub(crate) struct Places(Vec<(u64, usize)>);

impl Places {
    pub(crate) fn of(keys: impl Iterator<Item = u64>) -> Self {
        let mut places: Vec<_> = keys.zip(0..).collect();
        places.sort_unstable();
        Self(places)
    }

    /// The last place that has this key.
    pub(crate) fn get(&self, key: u64) -> Option<usize> {
        let &(nearest, place) = self.0[..self.0.partition_point(|&(it, _)| it <= key)].last()?;
        (nearest == key).then_some(place)
    }

    pub(crate) fn in_order(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().map(|(_, place)| place)
    }
}

/// Declares a dense number that indexes vectors.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            #[inline(always)]
            pub(crate) const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            pub(crate) const fn index(self) -> usize {
                self.0 as usize
            }

            /// Replaces the item with this number, or adds it if it is the next.
            #[inline]
            pub(crate) fn put<T>(self, items: &mut Vec<T>, item: T) {
                match items.get_mut(self.index()) {
                    Some(old) => *old = item,
                    None => items.push(item),
                }
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            #[inline(always)]
            fn index(&self, at: $name) -> &T {
                &self.as_slice()[at.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            #[inline(always)]
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self.as_mut_slice()[at.index()]
            }
        }
    };
}

pub(crate) use index_type;
