//! The types of uuid, smallvec, arrayvec and indexmap.

use arrayvec::{ArrayString, ArrayVec};
use indexmap::{IndexMap, IndexSet};
use netblob::{DecodeErrorKind, ItemChange, NetBlob, schema_hash, to_bytes};
use smallvec::{SmallVec, smallvec};
use uuid::Uuid;

use crate::common::{packed, refusal, round_trip};
use crate::session::{Holder, Session, travels};

#[test]
fn a_uuid_is_its_bytes() {
    let id = Uuid::from_u128(0x0102_0304_0506_0708_090a_0b0c_0d0e_0f10);
    travels(&[id, Uuid::nil(), Uuid::max()]);
    assert_eq!(to_bytes(&id).unwrap(), id.as_bytes());
}

#[test]
fn a_small_vec_is_a_list_of_any_length() {
    travels::<SmallVec<[u16; 2]>>(&[smallvec![1], smallvec![1, 2, 3], smallvec![]]);
    assert_eq!(schema_hash::<SmallVec<[u16; 2]>>(), schema_hash::<Vec<u16>>());
}

#[test]
fn the_capacity_of_an_array_vec_or_string_is_its_limit() {
    travels::<ArrayVec<u8, 2>>(&[[1, 2].into(), ArrayVec::new()]);
    travels::<ArrayString<5>>(&["hello".try_into().unwrap(), ArrayString::new()]);
    let three = packed(&[(3, 2), (0, 24)]);
    assert_eq!(refusal::<ArrayVec<u8, 2>>(&three).kind(), DecodeErrorKind::TooLong { len: 3, max: 2 });
    assert_eq!(refusal::<ArrayString<2>>(&three).kind(), DecodeErrorKind::TooLong { len: 3, max: 2 });

    #[derive(NetBlob, Debug, PartialEq)]
    struct Shorter(#[net(max_len = 1, bits = 2)] ArrayVec<u8, 100>);
    assert_eq!(round_trip(Shorter([3].into_iter().collect())), 1 + 2);
}

#[test]
fn index_maps_and_sets_keep_their_order() {
    let map = |keys: [u8; 3]| IndexMap::<_, _>::from(keys.map(|key| (key, u32::from(key))));
    travels(&[map([3, 1, 2]), map([3, 1, 4])]);
    travels(&[IndexSet::from([3u8, 1]), IndexSet::from([2, 3])]);
    let (mut copy, reordered) = (Holder(map([3, 1, 2])), Holder(map([2, 3, 1])));
    let mut codec = netblob::DeltaCodec::new();
    let (mut stored, delta) = (copy.clone(), codec.encode(&copy, &reordered).unwrap().to_vec());
    codec.apply(&mut stored, &delta).unwrap();
    let mut session = Session::new(&copy);
    session.send(&reordered);
    session.apply(&mut copy);
    assert!(copy.0.keys().eq(&[2, 3, 1]) && stored.0.keys().eq(&[2, 3, 1]));
    assert!(netblob::diff(&map([3, 1, 2]), &map([3, 1, 4])).eq([ItemChange::Removed(&2), ItemChange::Added(&4)]));
}
