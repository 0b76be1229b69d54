//! `apply` writes into the game's own value.

use std::collections::BTreeMap;
use std::sync::Arc;

use netblob::{DeltaCodec, NetBlob, Replicated};

use crate::session::{Holder, Session};

#[derive(NetBlob, Clone, Copy, Debug, PartialEq)]
struct Item {
    count: u8,
    #[net(skip)]
    glow: u8,
}

fn item(count: u8, glow: u8) -> Item {
    Item { count, glow }
}

/// The client's `copy`, after the server's value has gone from that to `new`.
fn applied<T: netblob::NetValue + Clone + PartialEq + std::fmt::Debug + 'static>(copy: impl Fn() -> T, new: T) -> T {
    let (mut live, mut stored, new) = (Holder(copy()), Holder(copy()), Holder(new));
    let mut session = Session::new(&live);
    session.send(&new);
    session.apply(&mut live);
    let mut codec = DeltaCodec::new();
    let delta = codec.encode(&stored, &new).unwrap().to_vec();
    codec.apply(&mut stored, &delta).unwrap();
    assert_eq!(live, stored);
    live.0
}

#[test]
fn a_list_of_the_same_length_keeps_local_fields_by_index() {
    let copy = || vec![item(1, 10), item(2, 20)];
    assert_eq!(applied(copy, vec![item(1, 0), item(3, 0)]), [item(1, 10), item(3, 20)]);
    assert_eq!(applied(copy, vec![item(2, 0)]), [item(2, 0)]);
}

#[test]
fn a_map_keeps_local_fields_by_key() {
    let copy = || BTreeMap::from([(1, item(1, 10)), (2, item(2, 20))]);
    let new = BTreeMap::from([(0, item(5, 0)), (2, item(6, 0))]);
    assert_eq!(applied(copy, new), [(0, item(5, 0)), (2, item(6, 20))].into());
}

#[test]
fn small_values_options_tuples_and_boxes_keep_local_fields() {
    assert_eq!(applied(|| item(1, 10), item(2, 0)), item(2, 10));
    let nested = |count, glow| Some((Box::new(item(count, glow)), [Ok::<_, ()>(item(count, glow))]));
    assert_eq!(applied(|| nested(1, 10), nested(2, 0)), nested(2, 10));
}

#[test]
fn a_shared_pointer_stays_unless_its_value_changes() {
    let shared = [Arc::new(item(1, 10)), Arc::new(item(2, 20))];
    let copy = applied(|| shared.to_vec(), vec![Arc::new(item(1, 0)), Arc::new(item(3, 0))]);
    assert!(Arc::ptr_eq(&copy[0], &shared[0]));
    assert_eq!((*copy[1], *shared[1]), (item(3, 0), item(2, 20)));
}

#[test]
fn a_list_keeps_its_memory_and_notify_gives_the_whole_old_value() {
    #[derive(Replicated, Clone)]
    struct Grid(#[net(notify)] Vec<Vec<u32>>);
    let mut grid = Grid(vec![vec![1, 2], vec![3]]);
    let mut session = Session::new(&grid);
    let mut copy = session.get();
    let addresses = |grid: &Grid| (grid.0.as_ptr(), grid.0[0].as_ptr());
    let before = addresses(&copy);
    grid.0[0][1] = 9;
    session.send(&grid);
    assert_eq!(session.apply(&mut copy), [GridChange::Field0 { old: vec![vec![1, 2], vec![3]] }]);
    assert_eq!((&copy.0, addresses(&copy)), (&grid.0, before));
}
