//! A change costs what changed: in bytes, and in the memory of the versions that are kept.

use std::collections::{BTreeMap, VecDeque};

use netblob::{NetBlob, NetName, NetValue, Replicated};

use crate::session::{Holder, Session};

/// The bytes of the packet that carries `edit`.
fn edit_bytes<T: NetValue + PartialEq + 'static>(value: T, edit: impl FnOnce(&mut T)) -> u64 {
    let mut value = Holder(value);
    let mut session = Session::new(&value);
    edit(&mut value.0);
    let bytes = session.send(&value);
    assert!(session.get() == value);
    bytes
}

#[test]
fn one_number_in_a_map_of_lists_takes_under_30_bytes() {
    let lists: BTreeMap<u8, Vec<u32>> = (0..4).map(|key| (key, (0..200).collect())).collect();
    let bytes = edit_bytes(lists, |lists| lists.get_mut(&2).unwrap()[123] = 0xdead_beef);
    assert!(bytes < 30, "{bytes} bytes");
}

#[derive(NetBlob, Clone, PartialEq)]
enum Slot {
    Empty,
    Bag { label: String, contents: Option<Vec<u32>> },
}

type Store = BTreeMap<u32, Vec<Slot>>;

/// A map of lists of lists, with `len` items at each of the three levels on the way to the middle.
fn store(len: u32) -> Store {
    let bag = |len| Slot::Bag { label: "a label of some length".into(), contents: Some((0..len).collect()) };
    let slots = (0..len).map(|at| if at == len / 2 { bag(len) } else { bag(at % 2) });
    let mut store: Store = (0..len).map(|key| (key * 2, vec![Slot::Empty])).collect();
    store.insert(len, slots.collect());
    store
}

fn middle_list(store: &mut Store) -> &mut Vec<Slot> {
    store.get_mut(&(store.len() as u32)).unwrap()
}

fn innermost(store: &mut Store) -> &mut Vec<u32> {
    let slots = middle_list(store);
    let middle = slots.len() / 2;
    let Slot::Bag { contents: Some(contents), .. } = &mut slots[middle] else { unreachable!() };
    contents
}

#[test]
fn an_edit_three_levels_deep_grows_only_with_its_path() {
    let edits: [fn(&mut Store); 6] = [
        |store| *innermost(store).last_mut().unwrap() += 1,
        |store| innermost(store).insert(5, u32::MAX),
        |store| _ = innermost(store).remove(3),
        |store| middle_list(store).insert(2, Slot::Empty),
        |store| _ = store.insert(7, vec![Slot::Empty]),
        |store| _ = store.remove(&4),
    ];
    for edit in edits {
        let [small, large] = [10, 10_000].map(|len| edit_bytes(store(len), edit));
        // Each of three positions is ten bits longer, and its code takes two bits for each.
        assert!(small < 30 && large <= small + 8, "{small} bytes at 10 items, and {large} at 10,000");
    }
}

#[test]
fn edits_to_neighbouring_keys_do_not_send_their_values_again() {
    let lists: BTreeMap<u8, Vec<u32>> = (0..8).map(|key| (key * 2, (0..2000).collect())).collect();
    let bytes = edit_bytes(lists, |lists| {
        lists.insert(3, vec![]);
        lists.remove(&6);
        lists.values_mut().filter_map(|list| list.last_mut()).for_each(|last| *last += 1);
    });
    assert!(bytes < 100, "{bytes} bytes");
}

#[test]
fn a_change_of_everything_costs_no_more_than_the_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = || (0..100).map(|_| (rng.u32(..), Some(rng.u16(..)))).collect::<Vec<_>>();
    let (old, new) = (random(), random());
    let whole = netblob::to_bytes(&new).unwrap().len() as u64;
    assert!(edit_bytes(old, |value| *value = new) <= whole + 16);
}

#[derive(Replicated)]
struct Large<T>(#[net(max_len = 200_000)] T);

/// What the server and the client together hold at most, while `edit` runs in each of 100 ticks.
fn peak_memory<T: Replicated>(mut value: T, mut edit: impl FnMut(&mut T, usize)) -> u64 {
    let run = || {
        let mut session = Session::new(&value);
        for tick in 0..100 {
            edit(&mut value, tick);
            session.net.server.sync(session.object, &value).unwrap();
            session.run(1);
        }
    };
    allocation_counter::measure(run).bytes_max
}

#[test]
fn versions_of_a_long_list_share_what_did_not_change() {
    let peak = peak_memory(Large(vec![0u32; 100_000]), |list, tick| list.0[tick * 997] += 1);
    assert!(peak < 6 << 20, "{peak} bytes");
}

#[test]
fn versions_share_also_when_the_items_move_or_are_nested() {
    const LIMIT: u64 = 5 << 20;
    let queue = Holder((0..20_000).collect::<VecDeque<u64>>());
    let peak = peak_memory(queue, |queue, tick| {
        queue.0.drain(..3);
        queue.0.extend([tick as u64; 3]);
    });
    assert!(peak < LIMIT, "{peak} bytes for a queue");

    let name = |at: usize| NetName::new(&format!("n{}", at % 1000)).unwrap();
    let peak =
        peak_memory(Holder((0..8000).map(name).collect::<Vec<_>>()), |names, tick| names.0.insert(0, name(tick)));
    assert!(peak < LIMIT, "{peak} bytes for names");

    let nested = Holder((7u8, Some(BTreeMap::from([(1u8, vec![0u64; 20_000])]))));
    let peak = peak_memory(nested, |nested, tick| nested.0.1.as_mut().unwrap().get_mut(&1).unwrap().push(tick as u64));
    assert!(peak < LIMIT, "{peak} bytes for a nested list");
}

#[test]
fn syncing_a_value_that_did_not_change_allocates_nothing() {
    let value = Holder(store(1000));
    let mut session = Session::new(&value);
    session.send(&value);
    let sync = || session.net.server.sync(session.object, &value).unwrap();
    assert_eq!(allocation_counter::measure(sync).count_total, 0);
}
