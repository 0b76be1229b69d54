//! The bytes and hashes of version 1, as a second encoder computed them from `docs/wire-format-values.md`.
//!
//! A failure here means that the format changed: mend the code, not the numbers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZero;
use std::time::Duration;

use bitvec::prelude::*;
use netblob::{
    Audience, BitReader, BitWriter, Codec, DecodeError, EncodeError, NetBlob, NetName, NetRef, ObjectId, RawBits,
    Replicated,
};

/// Each row is a field, a value, its bytes, the schema hash of a struct of it, and what comes back if that differs.
macro_rules! golden {
    ($($(#[$keys:meta])? $ty:ty = $value:expr => $hex:literal, $hash:literal $(, $received:expr)?;)*) => {$({
        #[derive(NetBlob, Debug, PartialEq)]
        struct Row($(#[$keys])? $ty);

        let row = stringify!($($keys)? $ty = $value);
        let bytes = netblob::to_bytes(&Row($value)).unwrap();
        assert_eq!(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), $hex, "{row}");
        assert_eq!(netblob::schema_hash::<Row>().to_bits(), $hash, "{row}");
        let [.., expected] = [Row($value) $(, Row($received))?];
        assert_eq!(netblob::from_bytes(&bytes), Ok(expected), "{row}");
    })*};
}

#[derive(NetBlob, Debug, PartialEq)]
#[repr(u8)]
enum Order {
    Halt,
    Go(u8) = 7,
    Flee,
}

#[derive(NetBlob, Debug, PartialEq)]
struct Chain(Option<Box<Chain>>);

struct Nibble;

impl Codec<u8> for Nibble {
    const SCHEMA: &'static str = "nibble";

    fn write(value: &u8, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bits((*value).into(), 4);
        Ok(())
    }

    fn read(reader: &mut BitReader<'_>) -> Result<u8, DecodeError> {
        Ok(reader.read_bits(4)? as u8)
    }
}

#[test]
fn exact_encodings_keep_their_bytes() {
    golden! {
        (bool, u8, i16) = (true, 200, -2) => "91fdff00", 0x3741095ae45a565e;
        usize = 300 => "2c01000000000000", 0xa0961e63b636f8d6;
        #[net(range = -10..=100)] i32 = 7 => "11", 0x12ad7ec4179d2f95;
        #[net(bits = 5)] i8 = -3 => "0d", 0x13762bc9bf0f0a4c;
        #[net(varint)] [u32; 4] = [0, 1, 100, u32::MAX] => "992391fcffffff01", 0xd4f5cab451a4deea;
        #[net(varint)] i64 = -1000 => "fe79", 0xa52ab35b9532e2eb;
        u128 = (5 << 64) + 9 => "09000000000000000500000000000000", 0x6b8612393d485d89;
        #[net(varint)] i128 = -3 => "2f", 0x8bdb107735736a8b;
        NonZero<u8> = NonZero::<u8>::MAX => "ff", 0x593a4104c5eee41b;
        char = 'é' => "e90000", 0xe170c1593da4709a;
        Duration = Duration::from_millis(2500) => "0550d6dc01", 0xb9c03501b4e651de;
        (f32, f64) = (0.1, -2.5) => "cdcccc3d00000000000004c0", 0xaced2173ec402139;
        Option<Box<u8>> = Some(Box::new(3)) => "0700", 0x87f6022738445da4;
        Result<(), u8> = Err(3) => "0700", 0xf939b416e18b6cef;
        Order = Order::Go(9) => "2500", 0x92407a9a8f953b64;
        Chain = Chain(Some(Box::new(Chain(None)))) => "01", 0x984f17657b72235b;
        String = "hé".into() => "8d369c0a", 0xd1c3e3ae688ceb6e;
        #[net(max_len = 20)] String = "hé".into() => "036d3815", 0xb48f2cd59f289f2e;
        #[net(bits = 3, max_len = 4)] Vec<u8> = vec![1, 7] => "ca01", 0x2b14dfabf68e78e8;
        BTreeMap<u8, bool> = [(2, true), (1, false)].into() => "154020", 0x3e6d3c188dfd001c;
        HashSet<u16> = [1, 256].into() => "0510100000", 0x4c57239fc0cef782;
        BitVec<u8, Msb0> = bitvec![u8, Msb0; 1, 0, 0] => "1d", 0xbba35f11b17efab5;
        BitArray<u8> = BitArray::new(6) => "06", 0x4c7dcd37a3eeefdd;
        RawBits = vec![0xab].into() => "02ab", 0xe2a3d860227baeaa;
        NetRef = ObjectId::from_parts(5, 1).into() => "df00", 0xfcb5c8cbf17f250e;
        NetName = NetName::new("a").unwrap() => "0161", 0x62fc9e7f057f4c85;
        #[net(with = Nibble)] u8 = 9 => "09", 0xf61b7092c24c69e3;
    }
}

#[test]
#[expect(clippy::approx_constant, reason = "a decoded value may be near a constant")]
fn values_between_steps_keep_their_codes() {
    golden! {
        #[net(range = 1.0..=5.0, bits = 8)] [f32; 3] = [1.007, 1.008, 3.3]
            => "000193", 0xeabc78c6db82bf17, [1.0, 1.0156863, 3.3058825];
        #[net(range = -1.0..=1.0, bits = 4)] [f32; 3] = [-0.07, 0.072, 0.93]
            => "870e", 0xd1544be5e4b439d9, [0.0, 0.14285715, 1.0];
        #[net(range = -4096.0..=4096.0, step = 0.01)] [f32; 3] = [0.125, -0.375, 4000.005]
            => "0c40a6fd63805a0c", 0xe9517a9f301a4767, [0.12, -0.38, 4000.0];
        #[net(range = -3.0..=3.0, step = 1.0)] [f32; 3] = [-1.5, 0.5, 2.5]
            => "a201", 0x964680228ef52b56, [-1.0, 1.0, 3.0];
        #[net(range = -1.0..=2.1, step = 0.5)] [f32; 3] = [-0.76, 2.04, 2.06]
            => "f001", 0x19ed73b4fc52ef58, [-1.0, 2.0, 2.1];
        #[net(range = -0.25..=1e6, step = 1e-3)] [f64; 2] = [0.0004, 654321.98765]
            => "fa0000808f0ac009", 0x5fd6ec8764d3486e, [0.0, 654321.988];
        #[net(step = 0.01)] [f32; 3] = [1.234, -0.005, 300.125]
            => "903d0000009e3a", 0x0085a09091aa4b10, [1.23, 0.0, 300.12];
        #[net(step = 0.25)] [f64; 1] = [-123456789.3]
            => "5e2a9ab70e", 0x075162720a16dde3, [-123456789.25];
        #[net(angle(bits = 7))] [f32; 4] = [1.0, -3.13, 7.0, 5000.0]
            => "14e0630c", 0x0ce84c33c78fd527, [0.9817477, -3.1415927, 0.7363108, -1.4235342];
        #[net(rotation(bits = 10))] [f32; 4] = [0.1, -0.2, 0.4, -0.8888194]
            => "df06a937", 0xf10c4ef6f71a4a69, [-0.09963148, 0.20064674, -0.3999097, 0.8887557];
        #[net(rotation(bits = 10))] [f32; 4] = [0.5, 0.5, -0.5, 0.5]
            => "a06d09da", 0xf10c4ef6f71a4a69, [0.5013739, 0.4995412, -0.4995412, 0.4995412];
        #[net(rotation(bits = 6))] [f32; 4] = [0.0, 3.0, 0.0, 3.0]
            => "7d9f0f", 0x8812f1ab74411236, [0.0, 0.70710677, 0.0, 0.70710677];
        #[net(rotation(bits = 18))] [f32; 4] = [-0.9, 0.1, 0.3, 0.2]
            => "d4d62612d2da5a", 0x8c8dafcd9a106414, [0.92338043, -0.102599025, -0.30779168, -0.20519805];
        #[net(normal(bits = 8))] [f32; 3] = [0.3, -0.5, 0.8]
            => "9757", 0xc7e61c8439da8ebc, [0.3061613, -0.51026887, 0.80367345];
        #[net(normal(bits = 11))] [f32; 3] = [-0.3, 0.2, -0.9]
            => "921839", 0xbc6c9a59ee67c8d2, [-0.30902103, 0.20601402, -0.9284741];
    }
}

#[test]
fn type_ids_keep_their_bits() {
    #[derive(NetBlob)]
    struct Wrapper<T, const N: usize>(T);

    assert_eq!(Order::BLOB_ID.to_bits(), 0x6160a4d550468663);
    assert_eq!(Wrapper::<u8, 3>::BLOB_ID.to_bits(), 0x4d508c95ea5ab657);
    assert_eq!(Wrapper::<Vec<Option<Order>>, 0>::BLOB_ID.to_bits(), 0x47da33657ccaafb5);
    assert_eq!(Wrapper::<(String, [f32; 2]), 0>::BLOB_ID.to_bits(), 0xc777dceef78841c2);
    assert_eq!(Wrapper::<HashMap<char, Box<[i8]>>, 0>::BLOB_ID.to_bits(), 0x0446b28fcb0d08b5);
}

#[test]
fn an_objects_id_and_schema_hash_keep_their_bits() {
    const TEAM: Audience = Audience::new(2);

    #[derive(Replicated)]
    struct Motion(#[net(step = 0.01, rate = 1)] [f32; 3], [f32; 3]);

    #[derive(Replicated)]
    struct Player(
        #[net(flatten)] Motion,
        #[net(skip_owner, rotation(bits = 10))] [f32; 4],
        #[net(owner_only)] Option<u8>,
        #[net(initial_only)] String,
        #[net(audience = TEAM)] Vec<u8>,
        #[net(initial_or_owner)] BTreeMap<u8, bool>,
    );

    assert_eq!(Player::OBJECT_ID.to_bits(), 0xba821975ed8d403f);
    assert_eq!(Player::LAYOUT.schema_hash().to_bits(), 0xfcca1aa72ee06363);
}

/// On wasm its store is three words of 32 bits.
#[test]
fn an_array_of_bits_in_usize_is_the_same_on_every_target() {
    #[derive(NetBlob, Debug, Default, PartialEq)]
    struct InUsize(BitArr!(for 70));

    #[derive(NetBlob, Default)]
    struct InBytes(BitArr!(for 128, in u8));

    let (mut in_usize, mut in_bytes) = (InUsize::default(), InBytes::default());
    for bit in [0, 33, 69] {
        in_usize.0.set(bit, true);
        in_bytes.0.set(bit, true);
    }
    let bytes = netblob::to_bytes(&in_bytes).unwrap();
    assert_eq!(netblob::to_bytes(&in_usize).unwrap(), bytes);
    assert_eq!(netblob::schema_hash::<InUsize>(), netblob::schema_hash::<InBytes>());
    assert_eq!(netblob::from_bytes(&bytes), Ok(in_usize));
}
