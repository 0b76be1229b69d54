//! Generic and recursive types.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use netblob::{NetBlob, NetValue, Replicated, Tracked};

use crate::common::round_trip;

#[derive(NetBlob, Replicated, Debug, PartialEq)]
struct Batch<T, const N: usize = 2>
where
    T: Clone,
{
    #[net(max_len = N, notify)]
    items: Vec<T>,
    #[net(range = 0..=N)]
    counts: [u8; N],
}

#[test]
fn parameters_reach_fields_and_keys() {
    assert_eq!(round_trip(Batch { items: vec![true], counts: [3; 3] }), 2 + 1 + 6);
    let mut batch = Tracked::new(Batch::<u8> { items: vec![], counts: [0; 2] });
    batch.items_mut().push(4);
    assert_eq!(batch.items, [4]);
}

#[test]
fn arguments_are_part_of_the_id() {
    let ids = [
        Batch::<u8, 2>::BLOB_ID,
        Batch::<u8, 3>::BLOB_ID,
        Batch::<i8, 2>::BLOB_ID,
        Batch::<Vec<u8>, 2>::BLOB_ID,
        Batch::<Option<u8>, 2>::BLOB_ID,
    ];
    assert_eq!(std::collections::BTreeSet::from(ids).len(), ids.len());
    assert_ne!(Batch::<u8>::OBJECT_ID, Batch::<u16>::OBJECT_ID);
}

#[test]
fn keys_apply_to_a_parameter() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Level<T, S>(#[net(range = 0..=1, bits = 4)] T, #[net(max_len = 3)] S);

    assert_eq!(round_trip(Level(1.0f32, "a".to_owned())), 14);
    assert_eq!(round_trip(Level([0.0f64; 2], vec![true])), 11);
}

#[test]
fn a_parameter_that_is_not_sent_needs_no_codec() {
    #[derive(Debug, Default, PartialEq)]
    struct Local;
    #[derive(NetBlob, Debug, PartialEq)]
    struct Key<'a, T, U>(u8, PhantomData<&'a T>, #[net(skip)] U);

    assert_eq!(round_trip(Key::<Local, Local>(1, PhantomData, Local)), 8);
}

#[test]
fn associated_types_are_bounded_rather_than_their_owner() {
    trait Game {
        type Move;
    }
    #[derive(Debug, PartialEq)]
    struct Chess;
    impl Game for Chess {
        type Move = u16;
    }
    #[derive(NetBlob)]
    struct Turn<G: Game>(G::Move, Option<<G as Game>::Move>);

    let Turn::<Chess>(first, second) = crate::common::sent(&Turn(7, Some(9)));
    assert_eq!((first, second), (7, Some(9)));
}

#[derive(NetBlob, Debug, PartialEq)]
enum Tree<T> {
    Leaf(T),
    Pair(Box<Self>, Box<Tree<T>>),
    Forest(Forest<T>),
}

#[derive(NetBlob, Debug, PartialEq)]
struct Forest<T>(#[net(max_len = 4)] BTreeMap<u8, Tree<T>>);

#[test]
fn types_may_contain_themselves_and_each_other() {
    let forest = Tree::Forest(Forest(BTreeMap::from([(1, Tree::Leaf(2u8))])));
    round_trip(Tree::Pair(Box::new(Tree::Leaf(1)), Box::new(forest)));
    assert_eq!(netblob::max_bits::<Tree<u8>>(), None);
    assert_ne!(netblob::schema_hash::<Tree<u8>>(), netblob::schema_hash::<Tree<u16>>());
}

#[test]
fn net_value_is_the_bound_for_generic_code() {
    fn wrapped<T: NetValue + Clone>(value: T) -> Vec<u8> {
        netblob::to_bytes(&Batch { items: vec![value], counts: [0] }).unwrap()
    }
    assert_eq!(wrapped(true), [0b11]);
}
