//! `with` reaches through `Option`, pointers and collections.

use std::collections::{BTreeMap, BTreeSet};

use netblob::{BitReader, BitWriter, Codec, DecodeError, EncodeError, EncodeErrorKind, NetBlob, NetValue, Replicated};

use crate::common::{bit_len, round_trip};
use crate::session::{Session, replicates};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Foreign(u16);

struct Twelve;

impl Codec<Foreign> for Twelve {
    const SCHEMA: &'static str = "twelve bits";

    fn write(value: &Foreign, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bits(value.0.into(), 12);
        Ok(())
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Foreign, DecodeError> {
        Ok(Foreign(reader.read_bits(12)? as u16))
    }
}

type Rows = BTreeMap<u8, Vec<Option<Box<Foreign>>>>;

#[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
struct Reached {
    #[net(with = Twelve)]
    optional: Option<Foreign>,
    #[net(with = Twelve, max_len = 1000)]
    list: Vec<Foreign>,
    #[net(with = Twelve)]
    array: [Foreign; 2],
    #[net(with = Twelve)]
    set: BTreeSet<Foreign>,
    #[net(with = Twelve)]
    deep_behind_an_alias: Rows,
}

fn reached(len: u16) -> Reached {
    Reached {
        optional: Some(Foreign(len)),
        list: (0..len).map(Foreign).collect(),
        array: [Foreign(1), Foreign(len)],
        set: [Foreign(len)].into(),
        deep_behind_an_alias: [(1, vec![None, Some(Box::new(Foreign(len)))])].into(),
    }
}

#[test]
fn a_codec_is_used_inside_containers() {
    assert_eq!(round_trip(reached(2)), 13 + (10 + 24) + 24 + (3 + 12) + (3 + 8 + 4 + 1 + 13));
    replicates(&[reached(2), reached(900), reached(0)]);
}

#[test]
fn such_a_list_has_its_limit_and_changes_by_its_items() {
    let error = netblob::to_bytes(&reached(1001)).unwrap_err();
    assert_eq!((error.field(), error.kind()), (Some("list"), EncodeErrorKind::TooLong { len: 1001, max: 1000 }));
    let mut value = reached(1000);
    let mut session = Session::new(&value);
    value.list[700] = Foreign(5);
    assert!(session.send(&value) < 30);
}

#[test]
fn a_codec_that_fits_several_levels_takes_the_outermost() {
    struct Marked;

    impl<T: NetValue> Codec<T> for Marked {
        const SCHEMA: &'static str = "marked";

        fn write(value: &T, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
            writer.write(&true).and(writer.write(value))
        }

        fn read(reader: &mut BitReader<'_>) -> Result<T, DecodeError> {
            reader.read_bool().and(reader.read())
        }
    }

    #[derive(NetBlob)]
    struct Whole<T: NetValue>(#[net(with = Marked)] [u8; 3], #[net(with = Marked)] [T; 3]);
    assert_eq!(bit_len(&Whole([0; 3], [0u8; 3])), 2 * (1 + 24));
}
