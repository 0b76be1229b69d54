//! netblob and the serializers beside it, each with its buffers reused.

use naia_serde::{BitReader, BitWrite, FileBitWriter, Serde, UnsignedInteger};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wincode::config::DefaultConfig;
use wincode::{SchemaReadOwned, SchemaWrite};

use super::quantized::Quantized;
use crate::player::{Player, Stance};

/// A whole job: players to bytes and back. No call is inlined into the timing loop.
#[expect(clippy::ptr_arg, reason = "a batch is sent as a `Vec`")]
pub trait Contender: Default {
    fn encode(&mut self, player: &Player) -> &[u8];
    fn decode(&mut self, bytes: &[u8]) -> Player;
    fn encode_batch(&mut self, players: &Vec<Player>) -> &[u8];
    fn decode_batch(&mut self, bytes: &[u8]) -> Vec<Player>;
}

/// A way to serialize a `T`.
pub trait Format<T>: Default {
    fn write(&mut self, value: &T) -> &[u8];
    fn read(&mut self, bytes: &[u8]) -> T;
}

/// Room for any contender's batch.
pub struct Buffer(pub Vec<u8>);

impl Default for Buffer {
    fn default() -> Self {
        Self(vec![0; 1 << 16])
    }
}

/// Gives players to the format as they are.
#[derive(Default)]
pub struct Raw<F>(F);

impl<F: Format<Player> + Format<Vec<Player>>> Contender for Raw<F> {
    #[inline(never)]
    fn encode(&mut self, player: &Player) -> &[u8] {
        self.0.write(player)
    }

    #[inline(never)]
    fn decode(&mut self, bytes: &[u8]) -> Player {
        self.0.read(bytes)
    }

    #[inline(never)]
    fn encode_batch(&mut self, players: &Vec<Player>) -> &[u8] {
        self.0.write(players)
    }

    #[inline(never)]
    fn decode_batch(&mut self, bytes: &[u8]) -> Vec<Player> {
        self.0.read(bytes)
    }
}

/// Quantizes players, and gives the integers to the format.
#[derive(Default)]
pub struct Quantizing<F>(F, Vec<Quantized>);

impl<F: Format<Quantized> + Format<Vec<Quantized>>> Contender for Quantizing<F> {
    #[inline(never)]
    fn encode(&mut self, player: &Player) -> &[u8] {
        self.0.write(&Quantized::new(player))
    }

    #[inline(never)]
    fn decode(&mut self, bytes: &[u8]) -> Player {
        Quantized::to_player(&self.0.read(bytes))
    }

    #[inline(never)]
    fn encode_batch(&mut self, players: &Vec<Player>) -> &[u8] {
        self.1.clear();
        self.1.extend(players.iter().map(Quantized::new));
        self.0.write(&self.1)
    }

    #[inline(never)]
    fn decode_batch(&mut self, bytes: &[u8]) -> Vec<Player> {
        let batch: Vec<Quantized> = self.0.read(bytes);
        batch.iter().map(Quantized::to_player).collect()
    }
}

/// netblob quantizes by itself.
pub type Netblob = Raw<Derived>;

#[derive(Default)]
pub struct Derived(Buffer);

impl<T: netblob::NetValue> Format<T> for Derived {
    #[inline(always)]
    fn write(&mut self, value: &T) -> &[u8] {
        let len = netblob::encode_into(value, &mut self.0.0).unwrap();
        &self.0.0[..len]
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) -> T {
        netblob::from_bytes(bytes).unwrap()
    }
}

#[derive(Default)]
pub struct Wincode(Buffer);

impl<T: SchemaWrite<DefaultConfig, Src = T> + SchemaReadOwned<DefaultConfig, Dst = T>> Format<T> for Wincode {
    #[inline(always)]
    fn write(&mut self, value: &T) -> &[u8] {
        let mut rest = self.0.0.as_mut_slice();
        wincode::serialize_into(&mut rest, value).unwrap();
        let unused = rest.len();
        &self.0.0[..self.0.0.len() - unused]
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) -> T {
        wincode::deserialize_exact(bytes).unwrap()
    }
}

#[derive(Default)]
pub struct Bitcode(bitcode::Buffer);

impl<T: bitcode::Encode + bitcode::DecodeOwned> Format<T> for Bitcode {
    #[inline(always)]
    fn write(&mut self, value: &T) -> &[u8] {
        self.0.encode(value)
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) -> T {
        self.0.decode(bytes).unwrap()
    }
}

#[derive(Default)]
pub struct Postcard(Buffer);

impl<T: Serialize + DeserializeOwned> Format<T> for Postcard {
    #[inline(always)]
    fn write(&mut self, value: &T) -> &[u8] {
        postcard::to_slice(value, &mut self.0.0).unwrap()
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) -> T {
        postcard::from_bytes(bytes).unwrap()
    }
}

/// naia's writers cannot be reused, and its packet writer is too small for a batch.
#[derive(Default)]
pub struct Naia(Vec<u8>);

impl Naia {
    fn put(value: &Quantized, writer: &mut impl BitWrite) {
        UnsignedInteger::<12>::new(value.id).ser(writer);
        value.position.iter().for_each(|&code| UnsignedInteger::<20>::new(code).ser(writer));
        value.velocity.iter().for_each(|&code| UnsignedInteger::<14>::new(code).ser(writer));
        value.rotation.ser(writer);
        UnsignedInteger::<7>::new(value.health).ser(writer);
        UnsignedInteger::<2>::new(value.stance as u8).ser(writer);
        [value.firing, value.grounded, value.crouching].iter().for_each(|flag| flag.ser(writer));
        value.target.ser(writer);
    }

    fn take(reader: &mut BitReader<'_>) -> Quantized {
        fn bits<const BITS: u8>(reader: &mut BitReader<'_>) -> u32 {
            UnsignedInteger::<BITS>::de(reader).unwrap().get() as u32
        }
        Quantized {
            id: bits::<12>(reader) as u16,
            position: [(); 3].map(|()| bits::<20>(reader)),
            velocity: [(); 3].map(|()| bits::<14>(reader) as u16),
            rotation: Serde::de(reader).unwrap(),
            health: bits::<7>(reader) as u8,
            stance: Stance::ALL[bits::<2>(reader) as usize],
            firing: Serde::de(reader).unwrap(),
            grounded: Serde::de(reader).unwrap(),
            crouching: Serde::de(reader).unwrap(),
            target: Serde::de(reader).unwrap(),
        }
    }
}

impl Format<Quantized> for Naia {
    fn write(&mut self, value: &Quantized) -> &[u8] {
        let mut writer = naia_serde::BitWriter::new();
        Self::put(value, &mut writer);
        writer.to_packet().slice().clone_into(&mut self.0);
        &self.0
    }

    fn read(&mut self, bytes: &[u8]) -> Quantized {
        Self::take(&mut BitReader::new(bytes))
    }
}

impl Format<Vec<Quantized>> for Naia {
    fn write(&mut self, values: &Vec<Quantized>) -> &[u8] {
        let mut writer = FileBitWriter::new();
        (values.len() as u16).ser(&mut writer);
        values.iter().for_each(|value| Self::put(value, &mut writer));
        self.0 = writer.to_vec();
        &self.0
    }

    fn read(&mut self, bytes: &[u8]) -> Vec<Quantized> {
        let mut reader = BitReader::new(bytes);
        (0..u16::de(&mut reader).unwrap()).map(|_| Self::take(&mut reader)).collect()
    }
}
