//! Hand-written codecs, for a type of one's own and for a foreign one.

use std::net::Ipv4Addr;

use netblob::{
    BitReader, BitWriter, Codec, DecodeError, DeltaCodec, EncodeError, EncodeErrorKind, NetBlob, Replicated,
    schema_hash,
};

use crate::common::{refusal, round_trip};

#[derive(NetBlob, Clone, Debug, Default, PartialEq)]
struct Spin(#[net(range = -8.0..=8.0, step = 0.25)] [f32; 3]);

#[derive(NetBlob, Clone, Debug, Default, PartialEq)]
#[net(with = Self)]
struct Movement {
    awake: bool,
    spin: Spin,
}

impl Codec for Movement {
    const SCHEMA: &'static str = "movement 1";
    const MAX_BITS: Option<u64> = Some(22);

    fn write(value: &Self, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bool(value.awake);
        if value.awake { writer.write(&value.spin) } else { Ok(()) }
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let awake = reader.read_bool()?;
        Ok(Self { awake, spin: if awake { reader.read()? } else { Spin::default() } })
    }
}

struct Unicast;

impl Codec<Ipv4Addr> for Unicast {
    const SCHEMA: &'static str = "unicast";

    fn write(address: &Ipv4Addr, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        if address.is_multicast() {
            return Err(EncodeError::custom("a multicast address"));
        }
        writer.write(&address.octets())
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Ipv4Addr, DecodeError> {
        let address = Ipv4Addr::from(reader.read::<[u8; 4]>()?);
        if address.is_multicast() { Err(DecodeError::custom("a multicast address")) } else { Ok(address) }
    }
}

#[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
struct Drone {
    #[net(with = Unicast)]
    host: Ipv4Addr,
    path: Vec<Movement>,
}

fn drone(host: [u8; 4]) -> Drone {
    let awake = Movement { awake: true, spin: Spin([1.0, 0.0, -8.0]) };
    Drone { host: host.into(), path: vec![awake, Movement::default()] }
}

#[test]
fn a_type_with_its_own_codec_is_sent_by_it_everywhere() {
    assert_eq!(round_trip(Movement::default()), 1);
    assert_eq!(round_trip(drone([127, 0, 0, 1])), 32 + 4 + 22 + 1);
    assert_eq!(netblob::max_bits::<Movement>(), Some(22));
    assert_eq!(netblob::max_bits::<Drone>(), None);
}

#[test]
fn an_object_is_shadowed_as_the_codecs_bits() {
    let (mut old, new) = (Drone { path: vec![], ..drone([127, 0, 0, 1]) }, drone([127, 0, 0, 2]));
    let mut codec = DeltaCodec::<Drone>::new();
    let bytes = codec.encode(&old, &new).unwrap().to_vec();
    codec.apply(&mut old, &bytes).unwrap();
    assert_eq!(old, new);
}

#[test]
fn a_codecs_own_errors_name_the_field() {
    let error = netblob::to_bytes(&drone([224, 0, 0, 1])).unwrap_err();
    assert_eq!((error.kind(), error.field()), (EncodeErrorKind::Custom("a multicast address"), Some("host")));
    assert_eq!(refusal::<Drone>(&[224, 0, 0, 1, 1]).to_string(), "Drone.host: a multicast address");
}

#[test]
fn a_value_that_fails_leaves_nothing_in_the_writer() {
    let mut writer = BitWriter::new(&mut []);
    assert!(writer.write(&(u64::MAX, drone([224, 0, 0, 1]))).is_err());
    assert_eq!(writer.bit_len(), 0);
}

#[test]
fn rounding_goes_through_the_codec() {
    let mut asleep = Movement { awake: false, spin: Spin([1.0; 3]) };
    netblob::quantize(&mut asleep);
    assert_eq!(asleep, Movement::default());
}

#[test]
fn the_codec_has_a_say_in_the_schema_hash() {
    struct Version<const N: usize>;

    impl<const N: usize> Codec<()> for Version<N> {
        const SCHEMA: &'static str = ["one", "two"][N];

        fn write((): &(), _: &mut BitWriter<'_>) -> Result<(), EncodeError> {
            Ok(())
        }

        fn read(_: &mut BitReader<'_>) -> Result<(), DecodeError> {
            Ok(())
        }
    }

    #[derive(NetBlob)]
    struct Versioned<const N: usize>(#[net(with = Version::<N>)] ());

    assert_ne!(schema_hash::<Versioned<0>>(), schema_hash::<Versioned<1>>());
}
