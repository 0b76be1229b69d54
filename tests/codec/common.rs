use std::fmt::Debug;

use netblob::{BitWriter, DecodeErrorKind, NetValue};

/// The length of the value's encoding, in bits.
pub fn bit_len<T: NetValue>(value: &T) -> usize {
    let mut writer = BitWriter::new(&mut []);
    writer.write(value).unwrap();
    writer.bit_len()
}

/// What a receiver gets.
pub fn sent<T: NetValue>(value: &T) -> T {
    netblob::from_bytes(&netblob::to_bytes(value).unwrap()).unwrap()
}

/// Asserts that the value comes back equal, also from a buffer of the exact size, that it keeps to
/// the type's greatest size, and that no shorter or longer input is accepted. Gives its bits.
#[track_caller]
pub fn round_trip<T: NetValue + PartialEq + Debug>(value: T) -> usize {
    let bytes = netblob::to_bytes(&value).unwrap();
    assert_eq!(netblob::from_bytes::<T>(&bytes).unwrap(), value);
    let mut exact = vec![0xff; bytes.len()];
    assert_eq!(netblob::encode_into(&value, &mut exact), Ok(bytes.len()));
    assert_eq!(exact, bytes);
    for len in (0..bytes.len()).rev().take(200) {
        assert_eq!(refusal::<T>(&bytes[..len]).kind(), DecodeErrorKind::Truncated);
    }
    assert_eq!(refusal::<T>(&[&bytes[..], &[0]].concat()).kind(), DecodeErrorKind::Trailing);
    let bits = bit_len(&value);
    assert!(netblob::max_bits::<T>().is_none_or(|max| bits as u64 <= max));
    bits
}

#[track_caller]
pub fn refusal<T: NetValue + Debug>(bytes: &[u8]) -> netblob::DecodeError {
    netblob::from_bytes::<T>(bytes).unwrap_err()
}

/// The bytes of these `(value, width)` pairs.
pub fn packed(parts: &[(u64, u32)]) -> Vec<u8> {
    let mut bytes = vec![0; parts.len() * 8];
    let mut writer = BitWriter::new(&mut bytes);
    parts.iter().for_each(|&(value, width)| writer.write_bits(value, width));
    let len = writer.finish().unwrap();
    bytes.truncate(len);
    bytes
}
