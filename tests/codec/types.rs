//! Every kind of type comes back as it was sent, in the bits that the manual promises.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use bitvec::prelude::*;
use netblob::{NetBlob, NetName, NetRef, ObjectId, RawBits};

use crate::common::{round_trip, sent};

#[test]
fn the_manuals_enraged_takes_four_bytes() {
    #[derive(NetBlob, Debug, PartialEq)]
    #[net(reliable)]
    struct Enraged {
        #[net(bits = 4)]
        level: u8,
        #[net(range = 1.0..=5.0, bits = 8)]
        damage: f32,
        #[net(range = 1.0..=3.0, bits = 8)]
        speed: f32,
        #[net(range = 0.0..=60.0, bits = 10)]
        duration: f32,
    }
    assert_eq!(round_trip(Enraged { level: 15, damage: 5.0, speed: 1.0, duration: 20.0 }), 30);
    assert_eq!(netblob::max_bits::<Enraged>(), Some(30));
}

#[test]
fn integers_are_exact_at_their_ends() {
    macro_rules! ends {
        ($($int:ty: $bits:literal),*) => {$(
            #[derive(NetBlob, Debug, PartialEq)]
            struct Varint(#[net(varint)] $int);
            for value in [<$int>::MIN, 0, 1, <$int>::MAX / 3, <$int>::MAX] {
                assert_eq!(round_trip(value), $bits);
                round_trip(Varint(value));
                NonZero::new(value).map(round_trip);
            }
        )*};
    }
    macro_rules! each {
        ($($int:ty: $bits:literal),*) => { $({ ends!($int: $bits); })* };
    }
    each!(u8: 8, u16: 16, u32: 32, u64: 64, u128: 128, usize: 64);
    each!(i8: 8, i16: 16, i32: 32, i64: 64, i128: 128, isize: 64);
}

#[test]
fn ranged_integers_take_the_fewest_bits() {
    const DEEPEST: i16 = -300;

    #[derive(NetBlob, Debug, PartialEq)]
    struct Ranged {
        #[net(range = DEEPEST..=Self::HIGHEST)]
        height: i16,
        #[net(bits = 3)]
        lean: i8,
        #[net(range = 5_000_000_000..=5_000_000_003)]
        large: u64,
        #[net(range = -(1 << 40)..=(1 << 40) - 1)]
        wide: i128,
        #[net(range = 1..=4)]
        players: NonZero<u8>,
    }

    impl Ranged {
        const HIGHEST: i16 = 211;
    }

    let players = NonZero::new(4).unwrap();
    let low = Ranged { height: -300, lean: -4, large: 5_000_000_000, wide: -(1 << 40), players };
    assert_eq!(round_trip(low), 9 + 3 + 2 + 41 + 2);
    round_trip(Ranged { height: 211, lean: 3, large: 5_000_000_003, wide: (1 << 40) - 1, players });
}

#[test]
fn a_choice_of_one_takes_no_bits() {
    #[derive(NetBlob, Debug, PartialEq)]
    enum Only {
        One,
    }
    #[derive(NetBlob, Debug, PartialEq)]
    struct Seven(#[net(range = 7..=7)] u8, #[net(range = 7.0..=7.0, step = 1.0)] f32);
    #[derive(NetBlob, Debug, PartialEq)]
    struct Unit;

    assert_eq!(round_trip((Only::One, Seven(7, 7.0), Unit, (), PhantomData::<str>)), 0);
}

#[test]
fn floats_without_keys_keep_every_bit() {
    for bits in [0, 1, 0x8000_0000, 0x7f80_0000, 0x7fc0_1234, 0x3dcc_cccd] {
        assert_eq!(sent(&f32::from_bits(bits)).to_bits(), bits);
    }
    assert_eq!(round_trip(0.1f64), 64);
}

#[test]
fn small_standard_types_come_back() {
    assert_eq!(round_trip((true, 'é', char::MAX)), 43);
    round_trip([Duration::ZERO, Duration::from_millis(1500), Duration::MAX]);
    assert_eq!(round_trip([Some(1u8), None]), 10);
    round_trip([Ok(3u8), Err("no".to_owned())]);
    round_trip((Box::new(1u8), Arc::new(-2i64), [[1u16; 3]; 40], [0u8; 0]));
}

#[test]
fn strings_and_collections_come_back() {
    round_trip((String::new(), "żółw 🐢".to_owned(), Box::<str>::from("a"), Arc::<str>::from("b")));
    round_trip(Cow::Borrowed("borrowed"));
    round_trip((true, (0..=255u8).collect::<Vec<_>>(), vec![vec![true], vec![]]));
    round_trip((Box::<[i8]>::from([-1, 1]), Arc::<[u32]>::from([7])));
    let mut wrapped = VecDeque::from([2u8, 3]);
    wrapped.push_front(1);
    round_trip(wrapped);
    round_trip((BTreeMap::from([(1u8, "a".to_owned()), (2, String::new())]), BTreeSet::from([9u16])));
    round_trip((HashMap::from([("k".to_owned(), 1u8)]), HashSet::from([(1i8, true), (2, false)])));
}

#[test]
fn a_long_list_of_small_values_comes_back_from_any_bit_position() {
    let mut rng = fastrand::Rng::with_seed(3);
    let items: Vec<_> = (0..60).map(|_| (rng.u64(..), rng.bool().then(|| rng.u16(..)), rng.char(..))).collect();
    let bits = items.iter().map(|item| round_trip(*item)).sum::<usize>();
    assert_eq!(round_trip(items), 10 + bits);
}

#[test]
fn equal_hash_maps_give_equal_bytes() {
    let build = || (0..100u32).map(|key| (key * 77, key)).collect::<HashMap<_, _>>();
    assert_eq!(netblob::to_bytes(&build()), netblob::to_bytes(&build()));
}

#[test]
fn bit_strings_come_back_at_any_length() {
    for len in [0, 1, 7, 8, 9, 56, 57, 200] {
        let bits: BitVec<u8> = (0..len).map(|index| index % 3 == 0).collect();
        round_trip((true, bits.iter().by_vals().collect::<BitVec<u32, Msb0>>()));
        round_trip(bits.clone().into_boxed_bitslice());
        let raw = RawBits::from(bits.clone());
        round_trip((true, raw.clone()));
        assert_eq!(BitVec::from(raw), bits);
    }
    assert_eq!(round_trip(bitarr![u16, Msb0; 1, 0, 1]), 16);
}

#[test]
fn references_and_names_need_no_runtime() {
    let far = NetRef::from(ObjectId::from_parts(u32::MAX, u32::MAX));
    round_trip([far, NetRef::default()]);
    round_trip(NetName::new(&"n".repeat(255)).unwrap());
    assert!(NetName::new(&"n".repeat(256)).is_err());
}

#[test]
fn enums_carry_data_and_ignore_the_size_of_discriminants() {
    #[derive(NetBlob, Debug, PartialEq)]
    #[repr(u64)]
    enum Order {
        Stop = 1 << 40,
        Move(#[net(bits = 5)] u8, bool) = 3,
        Say {
            #[net(max_len = 3)]
            text: String,
            #[net(skip)]
            shown: bool,
        },
    }
    #[derive(NetBlob, Debug, PartialEq)]
    enum Never {}

    assert_eq!(round_trip(Order::Stop), 2);
    assert_eq!(round_trip(Order::Move(31, true)), 8);
    assert_eq!(round_trip(Order::Say { text: "hey".into(), shown: false }), 28);
    assert_eq!(netblob::max_bits::<Order>(), Some(28));
    assert_eq!(round_trip(None::<Never>), 1);
}

#[test]
fn keys_reach_through_containers_and_aliases() {
    type Maybe<T> = Option<T>;
    type Level = u32;

    #[derive(NetBlob, Debug, PartialEq)]
    struct Deep {
        #[net(bits = 2)]
        aliased: Maybe<Box<[Level; 2]>>,
        #[net(range = 0.0..=1.0, bits = 3, max_len = 1)]
        mapped: Option<BTreeMap<u8, (f32, f64)>>,
        #[net(rotation(bits = 5), max_len = 3)]
        listed: Vec<Arc<[f32; 4]>>,
        #[net(max_len = 1)]
        outermost: Vec<String>,
    }
    let deep = Deep {
        aliased: Some(Box::new([3, 0])),
        mapped: Some(BTreeMap::from([(200, (1.0, 0.0))])),
        listed: vec![Arc::new([0.0, 0.0, 0.0, 1.0])],
        outermost: vec!["ab".into()],
    };
    assert_eq!(round_trip(deep), (1 + 4) + (1 + 1 + 8 + 6) + (2 + 17) + (1 + 4 + 16));
}

#[test]
fn a_vector_of_steps_shares_one_width() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Place(#[net(step = 0.5)] [f32; 3]);

    assert_eq!(round_trip(Place([0.0; 3])), 6);
    assert_eq!(round_trip(Place([0.5, -64.0, 2.0])), 6 + 3 * 8);
    assert_eq!(netblob::max_bits::<Place>(), Some(6 + 3 * 48));
}

#[test]
fn disabled_fields_and_variants_are_not_sent() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Partial(#[cfg(any())] std::fs::File, #[cfg_attr(test, net(bits = 2))] u8);
    #[derive(NetBlob, Debug, PartialEq)]
    enum Choice {
        #[cfg(any())]
        Gone,
        Here,
    }
    assert_eq!(round_trip((Partial(3), Choice::Here)), 2);
}

#[test]
fn fields_of_varying_width_leave_their_neighbours_whole() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Mixed(Option<u32>, #[net(varint)] Option<u16>, Option<Option<u64>>, u32, Result<u8, u32>, u64);

    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut maybe = || Some(rng.u64(..) >> rng.u32(..64)).filter(|_| rng.bool());
        let (a, b, c) = (maybe().map(|v| v as u32), maybe().map(|v| v as u16), maybe().map(|_| maybe()));
        round_trip(Mixed(a, b, c, rng.u32(..), a.map(|v| v as u8).ok_or(u32::MAX), rng.u64(..)));
    }
}
