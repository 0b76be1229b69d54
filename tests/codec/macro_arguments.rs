//! An argument of a `macro_rules!` means in a derive what it means anywhere else.

use netblob::{NetBlob, NetTypeId, Replicated, max_bits, schema_hash};

use crate::common::round_trip;

#[derive(NetBlob)]
struct Bytes<const N: usize>([u8; N]);

#[derive(NetBlob)]
struct Signed<const N: i8>;

/// Declares the same types for each way to write 3.
macro_rules! declare {
    ($module:ident, $n:expr) => {
        #[allow(dead_code)]
        mod $module {
            use super::*;

            #[derive(NetBlob, Debug, PartialEq)]
            pub struct Range(#[net(range = 0..=$n * 100)] pub u16);

            #[derive(NetBlob, Replicated)]
            #[net(id = $n * 100, channel = $n * 10)]
            pub struct Keys {
                #[net(range = -$n..=$n * 2)]
                range: i16,
                #[net(bits = $n * 3)]
                bits: u16,
                #[net(step = $n as f64 / 100.0)]
                step: f32,
                #[net(rotation(bits = $n * 4))]
                rotation: [f32; 4],
                #[net(normal(bits = $n * 4))]
                normal: [f32; 3],
                #[net(angle(bits = $n * 4))]
                angle: f32,
                #[net(max_len = $n * 8)]
                max_len: String,
                #[net(max_len = usize::pow($n * 2, 2))]
                in_a_call: String,
                array: [u8; $n * 2],
                block: Bytes<{ $n * 2 }>,
            }

            #[derive(NetBlob)]
            pub enum Discriminant {
                First = $n * 100,
                Second,
            }
        }
    };
}

declare!(sum, 1 + 2);
declare!(literal, 3);

#[test]
fn a_sum_stays_whole_in_a_range() {
    assert_eq!(round_trip(sum::Range(300)), 9);
    assert!(netblob::to_bytes(&sum::Range(301)).is_err());
}

#[test]
fn a_sum_stays_whole_in_every_key_type_and_discriminant() {
    assert_eq!(schema_hash::<sum::Keys>(), schema_hash::<literal::Keys>());
    assert_eq!(sum::Keys::LAYOUT.schema_hash(), literal::Keys::LAYOUT.schema_hash());
    assert_eq!(sum::Keys::BLOB_ID, NetTypeId::from_bits(300));
    assert_eq!(sum::Keys::BLOB_TYPE.channel.get(), 30);
    assert_eq!(schema_hash::<sum::Discriminant>(), schema_hash::<literal::Discriminant>());
}

#[test]
fn whole_keys_ranges_and_types_can_be_arguments() {
    macro_rules! declare {
        ($key:meta, $range:expr, $min:literal, $ty:ty) => {
            #[derive(NetBlob)]
            struct It(#[net($key)] $ty, #[net(range = $range)] $ty, #[net(range = $min..=0)] $ty, Signed<$min>);
        };
    }
    declare!(bits = 2 + 2, -4..=3, -1, i8);
    assert_eq!(max_bits::<It>(), Some(4 + 3 + 1));
}
