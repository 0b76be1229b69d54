//! Derived code that must build without `std`. `.ci/no-std` builds it for a bare target.
#![no_std]

extern crate alloc;

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use bitvec::BitArr;
use bitvec::array::BitArray;
use netblob::{DeltaCodec, NetBlob, NetRef, Protocol, Replicated};

#[derive(NetBlob)]
pub enum Command {
    Aim(#[net(angle(bits = 10))] f32, #[net(normal(bits = 8))] [f32; 3]),
    Follow(NetRef),
    Queue(#[net(max_len = 8)] Vec<Command>),
}

#[derive(Replicated)]
pub struct Robot {
    #[net(range = -100.0..=100.0, step = 0.01, interpolate)]
    pub position: [f32; 3],
    #[net(rotation(bits = 10), notify)]
    pub facing: [f32; 4],
    #[net(owner_only, varint)]
    pub stock: BTreeMap<String, usize>,
}

pub const PROTOCOL: Protocol = netblob::protocol! { blobs: [Command], objects: [Robot] };

pub fn relay(bytes: &[u8]) -> Option<Vec<u8>> {
    netblob::to_bytes(&netblob::from_bytes::<Command>(bytes).ok()?).ok()
}

pub fn update(robot: &mut Robot, delta: &[u8]) -> Option<Vec<RobotChange>> {
    DeltaCodec::new().apply(robot, delta).ok()
}

#[derive(NetBlob)]
pub struct Holder<T>(T);

// The bare target has 32-bit words, and must give a bit array the ID that a 64-bit one does.
const _: () = {
    type Narrow = Holder<BitArr!(for 10)>;
    type Wide = Holder<BitArr!(for 70)>;
    assert!(Narrow::BLOB_ID.to_bits() == Holder::<BitArray<[u8; 8]>>::BLOB_ID.to_bits());
    assert!(Wide::BLOB_ID.to_bits() == Holder::<BitArray<[u8; 16]>>::BLOB_ID.to_bits());
};
