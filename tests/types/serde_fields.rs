//! `#[net(serde)]`.

use std::collections::BTreeMap;

use netblob::{DecodeErrorKind, EncodeErrorKind, NetBlob, Replicated, from_bytes, schema_hash, to_bytes};
use serde::{Deserialize, Serialize};

use crate::common::{refusal, round_trip};
use crate::session::replicates;

#[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
struct Saved<T> {
    #[net(serde)]
    state: T,
}

fn saved<T>(state: T) -> Saved<T> {
    Saved { state }
}

/// The encoding of a serde field with these postcard bytes.
fn field(postcard: &[u8]) -> Vec<u8> {
    to_bytes(&postcard.to_vec()).unwrap()
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Foreign {
    Nothing,
    Newtype(Option<char>),
    Tuple(i128, f32),
    Record { names: BTreeMap<String, (u8, Vec<bool>)> },
}

#[test]
fn any_serde_type_is_a_field() {
    let names = [("a".to_owned(), (1, vec![true]))].into();
    let values = [Foreign::Nothing, Foreign::Newtype(Some('é')), Foreign::Tuple(-5, 0.5), Foreign::Record { names }];
    values.iter().for_each(|value| _ = round_trip(saved(value.clone())));
    replicates(&values.clone().map(saved));
    replicates(&values.map(|value| crate::session::Holder(vec![saved(Foreign::Nothing), saved(value)])));
    assert_eq!(to_bytes(&saved(300u32)).unwrap(), field(&[0xac, 0x02]));
}

#[test]
fn the_schema_hash_sees_the_limit_and_not_the_type() {
    #[derive(NetBlob)]
    struct Short(#[net(serde, max_len = 9)] u8);
    assert_eq!(schema_hash::<Saved<u8>>(), schema_hash::<Saved<Foreign>>());
    assert_ne!(schema_hash::<Saved<u8>>(), schema_hash::<Short>());
}

#[test]
fn a_type_that_postcard_cannot_read_back_is_an_error_that_names_the_field() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }

    #[derive(Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<u8>,
    }

    for error in [to_bytes(&saved(Untagged::Number(1))), to_bytes(&saved(Sparse { note: None }))] {
        assert!(error.unwrap_err().to_string().starts_with("Saved.state: postcard cannot read this type back"));
    }
    let protocol = netblob::protocol! { objects: [Saved<Untagged>] };
    let mut net = netblob::sim::Network::new(&protocol, Default::default(), netblob::sim::Faults::none(), 1);
    assert!(net.server.spawn(&saved(Untagged::Number(1))).unwrap_err().to_string().contains("Saved.state"));
}

#[test]
fn its_bytes_are_limited_as_a_string_is() {
    #[derive(NetBlob, Debug)]
    struct Short(#[net(serde, max_len = 4)] String);
    assert_eq!(to_bytes(&Short("four".into())).unwrap_err().kind(), EncodeErrorKind::TooLong { len: 5, max: 4 });
    assert_eq!(refusal::<Short>(&[7; 9]).kind(), DecodeErrorKind::TooLong { len: 7, max: 4 });
    assert!(matches!(to_bytes(&saved(vec![0u8; 65_535])).unwrap_err().kind(), EncodeErrorKind::TooLong { .. }));
}

#[test]
fn bytes_that_are_no_value_or_more_than_one_are_refused() {
    for postcard in [&[][..], &[9], &[0, 0]] {
        assert_eq!(refusal::<Saved<Foreign>>(&field(postcard)).field(), Some("state"));
    }
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Chain(Option<Box<Chain>>);

impl Chain {
    fn of(links: usize) -> Self {
        (0..links).fold(Self(None), |rest, _| Self(Some(Box::new(rest))))
    }
}

#[test]
fn it_nests_128_levels_with_what_is_around_it() {
    round_trip(saved(Chain::of(128)));
    assert_eq!(to_bytes(&saved(Chain::of(129))).unwrap_err().kind(), EncodeErrorKind::TooDeep);
    assert_eq!(to_bytes(&Box::new(saved(Chain::of(128)))).unwrap_err().kind(), EncodeErrorKind::TooDeep);
    let deep = std::mem::ManuallyDrop::new(saved(Chain::of(100_000)));
    assert_eq!(to_bytes(&*deep).unwrap_err().kind(), EncodeErrorKind::TooDeep);
    assert_eq!(refusal::<Saved<Chain>>(&field(&[1; 60_000])).kind(), DecodeErrorKind::TooDeep);
}

#[test]
fn every_kind_of_recursion_meets_the_limit() {
    #[derive(Serialize, Deserialize, Debug)]
    enum Tree {
        Newtype(Box<Tree>),
        Tuple(Box<Tree>, u8),
        Record { left: Box<Tree> },
        List(Vec<Tree>),
    }

    #[derive(Serialize, Deserialize, Debug)]
    struct Endless(Box<Endless>);

    for step in [&[0][..], &[1], &[2], &[3, 1]] {
        assert_eq!(refusal::<Saved<Tree>>(&field(&step.repeat(30_000))).kind(), DecodeErrorKind::TooDeep);
    }
    assert_eq!(refusal::<Saved<Endless>>(&field(&[])).kind(), DecodeErrorKind::TooDeep);
}

#[test]
fn few_bytes_cannot_claim_much_memory_or_time() {
    type Large = Option<[[u64; 32]; 32]>;
    let mut nones = vec![0xff, 0x7f];
    nones.resize(2 + 0x3fff, 0);
    let (nones, endless) = (field(&nones), field(&[0xff, 0xff, 0xff, 0xff, 0x0f]));
    let memory = allocation_counter::measure(|| {
        assert_eq!(from_bytes::<Saved<Vec<Large>>>(&nones).unwrap_err().kind(), DecodeErrorKind::OverBudget);
        assert_eq!(from_bytes::<Saved<Vec<Box<Large>>>>(&nones).unwrap_err().kind(), DecodeErrorKind::OverBudget);
        assert_eq!(from_bytes::<Saved<Vec<()>>>(&endless).unwrap_err().kind(), DecodeErrorKind::OverBudget);
    });
    assert!(memory.bytes_max < 8 << 20, "{} bytes", memory.bytes_max);
    assert_eq!(to_bytes(&saved(vec![Large::None; 1000])).unwrap_err().kind(), EncodeErrorKind::OverBudget);
}
