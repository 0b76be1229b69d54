//! The runtime's two kinds of table: hash maps, and vectors with an index type of their own.

/// The fixed seed makes runs repeatable. Keys that a client chooses go in a `BTreeMap` instead.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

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
