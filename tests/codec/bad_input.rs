//! Values that cannot be sent and bytes that are no value give errors that say where.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::time::Duration;

use netblob::{DecodeErrorKind, EncodeErrorKind, NetBlob, NetName, NetRef, RawBits};

use crate::common::{packed, refusal, round_trip};

#[derive(NetBlob, Debug, PartialEq)]
struct Hit {
    #[net(range = 10..=100)]
    damage: u8,
    #[net(max_len = 2)]
    text: String,
    effect: Effect,
}

#[derive(NetBlob, Debug, PartialEq)]
enum Effect {
    None,
    Burn(#[net(range = -1.0..=1.0, bits = 4)] f32),
    Spin {
        #[net(rotation(bits = 4))]
        by: [f32; 4],
    },
}

#[test]
fn a_value_outside_its_declaration_is_not_sent() {
    let hit = |damage, text: &str| Hit { damage, text: text.into(), effect: Effect::None };
    let message = |hit| netblob::to_bytes(&hit).unwrap_err().to_string();
    assert_eq!(message(hit(9, "")), "Hit.damage: 9 is outside 10..=100");
    assert_eq!(message(hit(101, "")), "Hit.damage: 101 is outside 10..=100");
    assert_eq!(message(hit(10, "abc")), "Hit.text: the length 3 is over the `max_len` of 2");
}

#[test]
fn a_short_buffer_is_told_the_size_needed() {
    let error = netblob::encode_into(&[7u32; 5], &mut [0; 19]).unwrap_err();
    assert_eq!(error.kind(), EncodeErrorKind::BufferTooSmall { needed: 20 });
}

#[test]
fn bad_bytes_name_the_innermost_type_and_field() {
    let message = |parts: &[_]| refusal::<Hit>(&packed(parts)).to_string();
    assert_eq!(message(&[]), "Hit.damage: the input ends too early");
    assert_eq!(message(&[(91, 7)]), "Hit.damage: the code is out of range");
    assert_eq!(message(&[(0, 7), (3, 2)]), "Hit.text: the length 3 is over the `max_len` of 2");
    assert_eq!(message(&[(0, 7), (1, 2), (0xff, 8)]), "Hit.text: the text is not UTF-8");
    assert_eq!(message(&[(0, 9), (3, 2)]), "Effect: the code is out of range");
    assert_eq!(message(&[(0, 9), (1, 2), (15, 4)]), "Effect::Burn.0: the code is out of range");
    assert_eq!(message(&[(0, 9), (0, 2), (1, 1)]), "Hit: the input goes on after the value");

    let no_rotation = refusal::<Hit>(&packed(&[(0, 9), (2, 2), (0, 14)]));
    assert_eq!(no_rotation.kind(), DecodeErrorKind::OutOfRange);
    assert_eq!((no_rotation.type_name(), no_rotation.field()), (Some("Effect"), Some("by")));
}

#[test]
fn a_cut_is_named_by_the_field_that_it_falls_in() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Flat(u64, #[net(varint)] u8, [u64; 9], Option<u16>);
    #[derive(NetBlob, Debug, PartialEq)]
    struct Outer(u8, Flat, u16);

    let bytes = netblob::to_bytes(&Outer(0, Flat(0, 255, [0; 9], Some(0)), 0)).unwrap();
    let place = |len| refusal::<Outer>(&bytes[..len]).to_string().replace(": the input ends too early", "");
    assert_eq!([0, 8, 10, 50, 84, 85].map(place), ["Outer.0", "Flat.0", "Flat.1", "Flat.2", "Flat.3", "Outer.2"]);
}

#[test]
fn codes_that_are_no_value_of_a_standard_type_are_refused() {
    #[derive(NetBlob, Debug)]
    struct Small(#[net(varint)] u8);
    #[derive(NetBlob, Debug)]
    struct Large(#[net(varint)] u16);

    let kinds = [
        refusal::<char>(&packed(&[(0xd800, 21)])),
        refusal::<NonZero<u8>>(&[0]),
        refusal::<Duration>(&packed(&[(1, 3), (1_000_000_000, 30)])),
        refusal::<Small>(&netblob::to_bytes(&Large(256)).unwrap()),
        refusal::<Large>(&[0; 40]),
    ];
    assert_eq!(kinds.map(|error| error.kind()), [DecodeErrorKind::OutOfRange; 5]);
}

#[test]
fn a_key_may_not_appear_twice() {
    let bytes = netblob::to_bytes(&vec![5u8, 5]).unwrap();
    assert_eq!(refusal::<BTreeSet<u8>>(&bytes).kind(), DecodeErrorKind::DuplicateKey);
}

#[test]
fn collections_without_a_limit_hold_65535_items() {
    round_trip(vec![0u8; 65_535]);
    let error = netblob::to_bytes(&vec![0u8; 65_536]).unwrap_err();
    assert_eq!(error.kind(), EncodeErrorKind::TooLong { len: 65_536, max: 65_535 });
}

#[derive(NetBlob, Debug, PartialEq)]
struct Chain(Option<Box<Chain>>);

#[test]
fn both_ends_keep_the_same_depth_limit() {
    let chain = |links| (0..links).fold(Chain(None), |next, _| Chain(Some(Box::new(next))));
    round_trip(chain(128));
    assert_eq!(netblob::to_bytes(&chain(129)).unwrap_err().kind(), EncodeErrorKind::TooDeep);
    let error = refusal::<Chain>(&[0xff; 100_000]);
    assert_eq!(error.to_string(), "Chain.0: the value is nested too deeply");
}

#[derive(NetBlob, Debug, PartialEq)]
struct Huge<T>(#[net(max_len = u32::MAX)] Vec<T>);

#[test]
fn a_length_that_the_input_cannot_back_is_refused() {
    assert_eq!(refusal::<Huge<[u64; 1024]>>(&[0xff; 64]).kind(), DecodeErrorKind::Truncated);
    assert_eq!(refusal::<Huge<u8>>(&[0xff; 64]).kind(), DecodeErrorKind::Truncated);
}

#[test]
fn few_bits_cannot_claim_much_memory_or_time() {
    assert_eq!(refusal::<Huge<()>>(&[0xff; 4]).kind(), DecodeErrorKind::OverBudget);

    type Sparse = Huge<Option<[u64; 1024]>>;
    let thousand_nones = [&1000u32.to_le_bytes()[..], &[0; 125]].concat();
    assert_eq!(refusal::<Sparse>(&thousand_nones).kind(), DecodeErrorKind::OverBudget);
    let unsendable: Sparse = Huge(vec![None; 1000]);
    assert_eq!(netblob::to_bytes(&unsendable).unwrap_err().kind(), EncodeErrorKind::OverBudget);
}

#[derive(NetBlob, Debug, PartialEq)]
enum Anything {
    Hit(Hit),
    Numbers(#[net(varint)] i64, #[net(varint)] u128, Duration, char),
    Floats(#[net(step = 0.01)] [f32; 3], #[net(angle(bits = 7))] f32, #[net(normal(bits = 5))] [f32; 3]),
    List(Vec<Anything>),
    Map(BTreeMap<u8, Option<Box<Anything>>>),
    Exports(NetRef, NetName),
    Bits(RawBits, bitvec::vec::BitVec),
    Leaf,
}

#[test]
fn whatever_is_read_from_noise_can_be_sent_again() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..50_000 {
        let noise: Vec<u8> = (0..rng.usize(..48)).map(|_| rng.u8(..)).collect();
        if let Ok(value) = netblob::BitReader::new(&noise).read::<Anything>() {
            netblob::to_bytes(&value).unwrap();
            accepted += 1;
        }
    }
    assert!(accepted > 5_000);
}
