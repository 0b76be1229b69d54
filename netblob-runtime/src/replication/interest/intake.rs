//! The roots that have come into a connection's view and that it has not taken on yet.
//!
//! A client that joins a large world looks at a bounded number in each tick, and takes on the most important of those that
//! it has found. So no tick is long, and a slow client holds little.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Interest;
use super::scopes::Scope;
use crate::replication::ids::Slot;

/// How many roots of its scopes a connection looks at in one tick.
const SEARCHED_PER_TICK: usize = 8192;

/// The most important first, and of those the lowest slot. Priorities are positive, so their bits sort as they do.
type Heap = BinaryHeap<(u32, Reverse<Slot>)>;

/// The roots of a scope that have yet to be looked at.
struct Search {
    scope: Scope,
    next: Slot,
    /// About how many they are, and at least 1.
    left: usize,
}

#[derive(Default)]
pub(crate) struct Intake {
    /// A move of a viewpoint replaces only these.
    nearby: Heap,
    others: Heap,
    searches: Vec<Search>,
    /// How many more may be taken on, and looked at, before the next tick.
    quota: usize,
    search_quota: usize,
}

impl Intake {
    pub(crate) fn set_nearby(&mut self, roots: impl Iterator<Item = (Slot, f32)>) {
        let mut list = std::mem::take(&mut self.nearby).into_vec();
        list.clear();
        list.extend(roots.map(entry));
        self.nearby = list.into();
    }

    /// Forgets all but what is nearby.
    pub(crate) fn clear_others(&mut self) {
        self.others.clear();
        self.searches.clear();
    }

    /// Has all the roots of a scope looked at.
    pub(crate) fn add_scope(&mut self, scope: Scope, interest: &Interest) {
        self.searches.retain(|search| search.scope != scope);
        let search = Search { scope, next: Slot::new(0), left: interest.len_of(scope) };
        self.searches.extend(Some(search).filter(|search| search.left > 0));
    }

    /// Looks at further roots, the smallest scope first. `priority_of` gives that of one which is to be taken on.
    pub(crate) fn search(&mut self, interest: &Interest, priority_of: impl Fn(Slot) -> Option<f32>) {
        self.searches.sort_by_key(|search| search.left);
        self.searches.retain_mut(|search| {
            for root in interest.roots_of(search.scope, search.next) {
                let Some(quota) = self.search_quota.checked_sub(1) else {
                    search.next = root;
                    return true;
                };
                self.search_quota = quota;
                search.left = (search.left - 1).max(1);
                self.others.extend(priority_of(root).map(|priority| entry((root, priority))));
            }
            false
        });
    }

    /// Keeps a connection that joins a group again and again, and takes on nothing, from listing its roots without end.
    pub(crate) fn drop_duplicates(&mut self, roots_in_all: usize) {
        if self.others.len() > 2 * roots_in_all {
            let mut list = std::mem::take(&mut self.others).into_vec();
            list.sort_unstable_by_key(|&(_, root)| root);
            list.dedup_by_key(|&mut (_, root)| root);
            self.others = list.into();
        }
    }

    pub(crate) fn set_quota(&mut self, roots: usize) {
        (self.quota, self.search_quota) = (roots, SEARCHED_PER_TICK);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.nearby.len() + self.others.len() + self.searches.iter().map(|search| search.left).sum::<usize>()
    }

    /// The next root, while the quota lasts. It may have gone or been hidden since it was listed.
    pub(crate) fn next(&mut self) -> Option<Slot> {
        let quota = self.quota.checked_sub(1)?;
        let heap = if self.nearby.peek() > self.others.peek() { &mut self.nearby } else { &mut self.others };
        let (_, Reverse(root)) = heap.pop()?;
        if heap.is_empty() {
            heap.shrink_to(64);
        }
        self.quota = quota;
        Some(root)
    }
}

fn entry((root, priority): (Slot, f32)) -> (u32, Reverse<Slot>) {
    (priority.to_bits(), Reverse(root))
}
