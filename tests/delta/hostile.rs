//! Bad bytes give an error and change nothing, or a value within its declaration.

use std::collections::BTreeMap;

use fastrand::Rng;
use netblob::{DecodeErrorKind, DeltaCodec, Replicated};

use crate::golden::bits;
use crate::sample::Sample;
use crate::{delta, quantized};

fn random_delta(rng: &mut Rng) -> (Sample, Vec<u8>) {
    let old = quantized(&Sample::random(rng));
    let mut new = old.clone();
    (0..1 << rng.u8(..6)).for_each(|_| new.change(rng));
    let bytes = delta(&old, &new);
    (old, bytes)
}

#[test]
fn every_truncation_and_any_trailing_byte_is_refused() {
    let (mut rng, mut codec) = (Rng::with_seed(4), DeltaCodec::new());
    for _ in 0..30 {
        let (old, bytes) = random_delta(&mut rng);
        let mut value = old.clone();
        for len in 0..bytes.len() {
            assert_eq!(codec.apply(&mut value, &bytes[..len]).err().unwrap().kind(), DecodeErrorKind::Truncated);
        }
        let longer = [&bytes[..], &[0]].concat();
        assert_eq!(codec.apply(&mut value, &longer).err().unwrap().kind(), DecodeErrorKind::Trailing);
        assert_eq!(value, old);
    }
}

#[test]
fn flipped_bits_never_give_a_value_outside_its_declaration() {
    let (mut rng, mut codec) = (Rng::with_seed(5), DeltaCodec::new());
    let mut accepted = 0;
    for _ in 0..50 {
        let (old, bytes) = random_delta(&mut rng);
        for _ in 0..60 {
            let (mut value, mut bytes) = (old.clone(), bytes.clone());
            for _ in 0..=rng.u8(..3) {
                let at = rng.usize(..bytes.len());
                bytes[at] ^= 1 << rng.u8(..8);
            }
            if codec.apply(&mut value, &bytes).is_err() {
                assert_eq!(value, old);
                continue;
            }
            accepted += 1;
            codec.encode(&old, &value).expect("integers and lengths are within their limits");
            assert!(value.velocity.iter().all(|lane| lane.abs() <= 64.0));
            let length: f32 = value.facing.iter().map(|part| part * part).sum();
            assert!((length - 1.0).abs() < 1e-4);
        }
    }
    assert!(accepted > 250, "only {accepted} deltas got as far as a value");
}

#[derive(Replicated, Clone, Default)]
struct Limits {
    #[net(range = 0..=1000)]
    score: u16,
    #[net(max_len = 3)]
    list: Vec<bool>,
    map: BTreeMap<u8, bool>,
    array: [Option<u8>; 20],
}

fn refusal(delta: &str) -> (Option<&'static str>, DecodeErrorKind) {
    let mut value =
        Limits { score: 1000, list: vec![true; 2], map: [(1, true), (2, true)].into(), ..Limits::default() };
    let error = DeltaCodec::new().apply(&mut value, &bits(delta)).err().unwrap();
    assert_eq!(error.type_name(), Some("Limits"));
    (error.field(), error.kind())
}

#[test]
fn a_difference_that_leaves_the_range_is_refused() {
    assert_eq!(refusal("1:4 2:3 0:1"), (Some("score"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_past_the_end_of_the_baseline_are_refused() {
    assert_eq!(refusal("2:4 1:1 eg3=2 eg0=1 eg0=0 0:1"), (Some("list"), DecodeErrorKind::OutOfRange));
    let huge = format!("2:4 1:1 eg3=1 eg0={} eg0=0 0:1", u64::MAX);
    assert_eq!(refusal(&huge), (Some("list"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_cannot_grow_a_list_past_its_limit() {
    let too_long = |len| (Some("list"), DecodeErrorKind::TooLong { len, max: 3 });
    assert_eq!(refusal("2:4 1:1 eg3=0 eg0=0 eg0=2 3:2 0:1"), too_long(4));
    assert_eq!(refusal("2:4 1:1 eg3=0 eg0=0 eg0=4000000000"), too_long(4_000_000_000));
}

#[test]
fn edits_cannot_shorten_an_array() {
    assert_eq!(refusal("8:4 1:1 eg3=0 eg0=1 eg0=0 0:1"), (Some("array"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_cannot_turn_keys_into_values() {
    assert_eq!(refusal("4:4 1:1 eg3=0 eg0=1 eg0=0 0:1"), (Some("map"), DecodeErrorKind::OutOfRange));
}
