//! A change to a collection costs about the items that it adds.

use std::collections::{BTreeMap, HashSet};

use netblob::Replicated;

use crate::delta;

#[derive(Replicated, Clone, Debug, PartialEq)]
struct List {
    #[net(max_len = 2000)]
    items: Vec<u64>,
}

/// The bytes of the delta that `edit` makes to a list of 1,000 items.
fn edit_bytes(item: fn(u64) -> u64, edit: impl FnOnce(&mut Vec<u64>)) -> usize {
    let old = List { items: (0..1000).map(item).collect() };
    let mut new = old.clone();
    edit(&mut new.items);
    delta(&old, &new).len()
}

const DISTINCT: fn(u64) -> u64 = |at| at;
const IN_RUNS: fn(u64) -> u64 = |at| at / 7 % 3;
const NEW: u64 = u64::MAX;

#[test]
fn one_edit_anywhere_costs_its_item() {
    for item in [DISTINCT, IN_RUNS] {
        for at in [0, 1, 500, 999] {
            assert!(edit_bytes(item, |items| items[at] = NEW) <= 8 + 4);
            assert!(edit_bytes(item, |items| items.insert(at, NEW)) <= 8 + 4);
            assert!(edit_bytes(item, |items| _ = items.remove(at)) <= 4);
        }
        assert!(edit_bytes(item, |items| items.push(NEW)) <= 8 + 4);
        assert!(edit_bytes(item, Vec::clear) <= 4);
    }
}

#[test]
fn scattered_edits_cost_their_own_items() {
    let bytes = edit_bytes(DISTINCT, |items| {
        items.remove(10);
        items[300] = NEW;
        items.drain(400..600);
        items.splice(700..730, [NEW; 31]);
        items.push(NEW);
    });
    assert!(bytes <= 33 * 8 + 5 * 4, "{bytes} bytes");
}

#[test]
fn a_queue_pays_only_for_what_joins_it() {
    let bytes = edit_bytes(DISTINCT, |items| {
        items.drain(..50);
        items.extend(1000..1050);
    });
    assert!(bytes <= 50 * 8 + 2 * 4, "{bytes} bytes");
}

#[test]
fn edits_to_tiny_items_cost_no_more_than_the_whole() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Flags {
        #[net(max_len = 800)]
        flags: Vec<bool>,
    }
    let mut rng = fastrand::Rng::with_seed(3);
    let [old, new] = [(); 2].map(|()| Flags { flags: (0..800).map(|_| rng.bool()).collect() });
    assert!(delta(&old, &new).len() <= 100 + 8);
}

#[test]
fn a_map_sends_a_changed_value_without_its_key() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Stock {
        #[net(max_len = 1000)]
        counts: BTreeMap<String, u16>,
    }
    let key = |at: u32| format!("a rather long name {at}");
    let old = Stock { counts: (0..1000).map(|at| (key(at), 1)).collect() };
    let mut new = old.clone();
    new.counts.insert(key(400), 2);
    assert!(delta(&old, &new).len() <= 2 + 4);
    new.counts.remove(&key(100));
    assert!(delta(&old, &new).len() <= 2 + 2 * 4);
}

#[test]
fn a_hash_set_sends_only_its_new_member() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Seen {
        #[net(max_len = 1000)]
        ids: HashSet<u32>,
    }
    let old = Seen { ids: (0..999).map(|id| id * 2).collect() };
    let new = Seen { ids: old.ids.iter().copied().chain([777]).collect() };
    assert!(delta(&old, &new).len() <= 4 + 5);
}
