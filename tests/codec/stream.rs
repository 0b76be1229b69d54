//! The bit streams, against bitvec as the reference.

use bitvec::prelude::*;
use fastrand::Rng;
use netblob::{BitReader, BitWriter, DecodeErrorKind, EncodeErrorKind};

enum Write {
    Bits(u64, u32),
    Run(Vec<u8>, usize),
    Golomb(u64, u32),
}

impl Write {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..4) {
            0 => {
                let bytes: Vec<u8> = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
                let bit_len = rng.usize(..=bytes.len() * 8);
                Self::Run(bytes, bit_len)
            }
            1 => Self::Golomb([u64::MAX, rng.u64(..)][rng.usize(..2)] >> rng.u32(..64), rng.u32(..64) >> rng.u32(..5)),
            _ => Self::Bits(rng.u64(..), rng.u32(..=64)),
        }
    }

    fn to(&self, writer: &mut BitWriter<'_>) {
        match self {
            Self::Bits(value, count) => writer.write_bits(*value, *count),
            Self::Run(bytes, bit_len) => writer.write_bit_run(bytes, *bit_len),
            Self::Golomb(value, order) => writer.write_golomb(*value, *order),
        }
    }

    fn reference(&self) -> BitVec<u8> {
        let low = |value: u128, count: u32| (0..count).map(move |bit| value >> bit & 1 == 1);
        match self {
            Self::Bits(value, count) => low((*value).into(), *count).collect(),
            Self::Run(bytes, bit_len) => bytes.view_bits()[..*bit_len].to_bitvec(),
            Self::Golomb(value, order) => {
                let biased = u128::from(*value) + (1 << order);
                low(0, biased.ilog2() - order).chain([true]).chain(low(biased, biased.ilog2())).collect()
            }
        }
    }

    fn is_next_in(&self, reader: &mut BitReader<'_>) -> Result<bool, netblob::DecodeError> {
        Ok(match self {
            Self::Bits(value, count) => u128::from(reader.read_bits(*count)?) == u128::from(*value) % (1 << count),
            Self::Golomb(value, order) => reader.read_golomb(*order)? == *value,
            Self::Run(_, bit_len) => {
                let mut bytes = vec![0xff; bit_len.div_ceil(8)];
                reader.read_bit_run(&mut bytes, *bit_len)?;
                bytes == padded(self.reference())
            }
        })
    }
}

fn padded(mut bits: BitVec<u8>) -> Vec<u8> {
    bits.set_uninitialized(false);
    bits.into_vec()
}

/// Random writes, and their bytes by the reference.
fn scripts() -> impl Iterator<Item = (Vec<Write>, Vec<u8>, Rng)> {
    (0..1_000).map(Rng::with_seed).map(|mut rng| {
        let writes: Vec<_> = (0..rng.usize(..10)).map(|_| Write::random(&mut rng)).collect();
        let bytes = padded(writes.iter().flat_map(Write::reference).collect());
        (writes, bytes, rng)
    })
}

#[test]
fn writes_match_the_reference_whatever_was_rolled_back() {
    for (writes, expected, mut rng) in scripts() {
        let mut buf = vec![0xff; expected.len() + [0, rng.usize(..20)][rng.usize(..2)]];
        let mut writer = BitWriter::new(&mut buf);
        for write in &writes {
            write.to(&mut writer);
            let mark = writer.checkpoint();
            (0..rng.u8(..3)).for_each(|_| Write::random(&mut rng).to(&mut writer));
            writer.rollback(mark);
            assert!(writer.fits());
        }
        assert_eq!(writer.finish(), Ok(expected.len()));
        assert_eq!(buf[..expected.len()], expected);
    }
}

#[test]
fn a_full_writer_counts_what_is_needed() {
    for (writes, expected, mut rng) in scripts().filter(|(_, expected, _)| !expected.is_empty()) {
        let mut buf = vec![0; rng.usize(..expected.len())];
        let mut writer = BitWriter::new(&mut buf);
        writes.iter().for_each(|write| write.to(&mut writer));
        assert_eq!(writer.finish().unwrap_err().kind(), EncodeErrorKind::BufferTooSmall { needed: expected.len() });
    }
}

#[test]
fn reads_give_back_the_references_bits() {
    for (writes, bytes, _) in scripts() {
        let mut reader = BitReader::new(&bytes);
        assert!(writes.iter().all(|write| write.is_next_in(&mut reader) == Ok(true)));
        assert_eq!(reader.finish(), Ok(()));
    }
}

#[test]
fn a_cut_input_is_right_up_to_an_error() {
    for (writes, bytes, mut rng) in scripts().filter(|(_, bytes, _)| !bytes.is_empty()) {
        let mut reader = BitReader::new(&bytes[..rng.usize(..bytes.len())]);
        let stop = writes.iter().map(|write| write.is_next_in(&mut reader)).find(|read| *read != Ok(true));
        assert_eq!(stop.unwrap().unwrap_err().kind(), DecodeErrorKind::Truncated);
    }
}

#[test]
fn padding_must_be_short_and_zero() {
    for bytes in [&[0b11][..], &[1, 0]] {
        let mut reader = BitReader::new(bytes);
        assert_eq!(reader.read_bool(), Ok(true));
        assert_eq!(reader.finish().unwrap_err().kind(), DecodeErrorKind::Trailing);
    }
}
